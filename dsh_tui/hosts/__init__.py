"""The hosts: this machine, with a module for each job, and another one over a pipe."""
