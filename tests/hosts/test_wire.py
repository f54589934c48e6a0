"""Values, frames and deltas, without a process."""

import io
import os
from pathlib import Path

import pytest
from hosting import key_of
from msgspec.structs import replace

from dsh_tui import api, errors
from dsh_tui.hosts import deltas, wire
from dsh_tui.hosts.encoding import decode, encode
from dsh_tui.messages import Text, counted, msg, remedy

QUERIES = [kind for kind in api.ReadSession.__base__.__subclasses__() if kind.__module__.startswith("dsh_tui.")]


def through_a_pipe(*frames):
    reading, writing = os.pipe()
    outbox = wire.Outbox(os.fdopen(writing, "wb"))
    for frame in frames:
        outbox.send(frame)
    outbox.close()
    with os.fdopen(reading, "rb") as stream:
        return stream.read()


@pytest.mark.parametrize("kind", QUERIES)
def test_every_query_has_a_result_type_that_can_be_decoded(kind):
    with pytest.raises(ValueError, match="got `bool`"):
        decode(encode(True), wire.result_type(kind))


@pytest.mark.parametrize("odd", ["plain", "\ud83d", "caf\udce9", "\ud83d\ude00", 2**64, -(2**200), 1.5])
def test_a_message_arrives_as_it_was(odd):
    message = counted("{count:,} {odd}", "{count:,} {how}", 2, odd=odd, how=remedy("doctor", "dsh-tui doctor"))
    assert decode(encode(message), Text) == message


def test_a_whole_snapshot_survives_the_slower_form(home):
    home.session("s", turns=3)
    snapshot = home.catalog().refresh()
    odd = replace(snapshot, home=replace(snapshot.home, root=Path("/caf\udce9")))
    assert decode(encode(odd), api.Snapshot) == odd


def test_frames_come_in_order_and_half_of_one_is_the_end():
    frames = [wire.Result(1, bytes(200_000)), wire.Progressed(2, api.Activity("\ud83d", 0.5)), wire.Ended(1)]
    stream = io.BytesIO(through_a_pipe(*frames)[:-1])
    assert [wire.receive(stream, wire.Reply) for _ in frames] == [*frames[:2], None]


def test_a_frame_that_is_too_large_or_of_another_kind_is_refused(monkeypatch):
    sent = through_a_pipe(wire.Result(1, bytes(100)))
    with pytest.raises(errors.Failure, match="cannot be read"):
        wire.receive(io.BytesIO(sent), wire.Call)
    monkeypatch.setattr(wire, "LARGEST_FRAME", 50)
    with pytest.raises(errors.Failure, match="not a frame"):
        wire.receive(io.BytesIO(sent), wire.Reply)
    with pytest.raises(errors.Failure, match="the limit is 50"):
        wire.Outbox(io.BytesIO()).send(wire.Result(1, bytes(100)))


def test_a_failure_keeps_its_class_or_the_nearest_public_one():
    class Private(errors.NotFound):
        pass

    said = msg("there is no group {group}", group="x")
    public = [kind for kind in vars(errors).values() if isinstance(kind, type) and issubclass(kind, errors.Failure)]
    for sent, expected in [*zip(public, public, strict=True), (Private, errors.NotFound)]:
        failure = decode(encode(wire.Fault.of(sent(said))), wire.Fault).failure()
        assert (type(failure), failure.message) == (expected, said)


def test_deltas_rebuild_each_snapshot_and_carry_only_what_changed(home):
    writers = [home.session(f"s{number}") for number in range(40)]
    catalog = home.catalog()
    sent = received = None

    def pass_on(snapshot):
        nonlocal sent, received
        data = encode(deltas.difference(sent, snapshot))
        received = deltas.patched(received, decode(data, deltas.SnapshotDelta))
        sent = snapshot
        assert (received, received.all, received.stats) == (snapshot, snapshot.all, snapshot.stats)
        assert received.families.all == snapshot.families.all
        return len(data)

    whole = pass_on(catalog.refresh())
    assert pass_on(home.catalog().refresh()) < 50

    earlier = received
    writers[7].start_turn("More")
    writers[7].flush()
    assert pass_on(catalog.refresh()) < whole / 20
    assert [each.key for each in api.changed_since(earlier.live, received.live)] == [key_of(writers[7])]

    home.session("added", parent="s1")
    writers[3].path.unlink()
    pass_on(catalog.refresh())
    pass_on(replace(sent, live=dict(reversed(sent.live.items()))))
    pass_on(replace(sent, live={}, archived=sent.live, scanning=(1, 2)))
