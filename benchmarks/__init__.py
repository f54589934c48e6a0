"""Our speed beside tokscale's and beside only decompressing. Run `python -m benchmarks --help`."""
