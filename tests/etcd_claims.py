"""The commands against a sound etcd."""

import json
import os
import signal
from contextlib import ExitStack

from etcd import UIDS, Etcd, Tutti, claim, hold, hold_briefly, wait_until


def check_claims(etcd: Etcd) -> None:
    store = f"--store={etcd.store}"
    assert Tutti("claim", "-n", 2, store).expect() == ["expert.0", "expert.1"]
    [line] = Tutti("claim", store, "--fences", "--holder=node7:8000", "--ttl=90.5").expect()
    key = etcd.keys()["expert.2"]
    assert (line, key.holder) == (f"expert.2\t{key.fence}", "node7:8000")
    assert "TTL(91s)" in etcd.control("lease", "timetolive", f"{key.lease:x}")

    huge = claim(etcd.store, "huge.[0:1000000000].[0:1000000000]", 300)
    assert huge.fences() == etcd.fences("huge.") and len(huge.fences()) == 300

    assert Tutti("claim", store, "--namespace=other").expect() == ["expert.0"]
    assert list(etcd.keys(root="other/uids/")) == ["expert.0"]

    for name in ['a "b"\\ é😀', "x//y%41", "-"]:
        uids = Tutti("claim", "-n", 2, store, "--", f"{name}.7.[9:11]").expect()
        assert uids == [f"{name}.7.9", f"{name}.7.10"] and set(uids) == set(etcd.keys(f"{name}."))
        assert Tutti("list", store, "--", f"{name}.7.").expect() == uids


def check_full_grid(etcd: Etcd) -> None:
    pattern, store = "f.[0:10].[0:30]", f"--store={etcd.store}"
    grid = {f"f.{row}.{column}" for row in range(10) for column in range(30)}
    holder = hold(etcd.store, pattern, 298, 60)
    free = grid - set(holder.fences())
    assert set(Tutti("sample", pattern, "-n", 3, store).expect(1, "full")) == free
    assert not claim(etcd.store, pattern, 3).expect(1, "only 2 free of the 3")
    assert etcd.fences("f.") == holder.fences()
    assert set(claim(etcd.store, pattern, 3, "--partial").fences()) == free
    for flag in ["--partial", "--wait=0", "--wait=100ms"]:
        assert not claim(etcd.store, pattern, 1, flag).expect(1, "the grid is full")

    # Once the waiter has this uid, it has seen the others taken.
    bait = free.pop()
    etcd.control("del", UIDS + bait)
    waiter = claim(etcd.store, pattern, 299, "--wait=50s")
    wait_until(lambda: bait in etcd.keys("f."))
    holder.stop(signal.SIGINT)
    assert set(waiter.fences()) == {bait, *holder.fences()}
    assert min(waiter.fences().values()) > max(holder.fences().values())


def check_crowded_grid(etcd: Etcd) -> None:
    """A page of keys, in etcd's order, shows some of the free uids but not all."""
    pattern, grid = "g.[5:1005]", {f"g.{index}" for index in range(5, 1005)}
    for seed, count in enumerate([850, 100, 49, 1]):
        claim(etcd.store, pattern, count, f"--seed={seed}").expect()
    assert set(etcd.keys("g.")) == grid


def check_listing(etcd: Etcd) -> None:
    store = f"--store={etcd.store}"
    for key in ["l.10", "l.9.1", "l.9", "l-.1", "l1.0", "l.09", "l.x", "l\n.1", "l." + "9" * 30]:
        etcd.control("put", f"list/uids/{key}", "one\n\x1b[2Jtwo")
    listing = ["list", store, "--namespace=list/"]
    under = ["l.9", "l.9.1", "l.10", "l." + "9" * 30]
    assert Tutti(*listing).expect() == [*under, "l-.1", "l1.0"]
    assert Tutti(*listing, "l.").expect() == under
    assert Tutti(*listing, "l.9.", "--holders").expect() == ["l.9.1\tone  [2Jtwo"]
    report = json.loads("".join(Tutti(*listing, "l1.", "--json").expect()))
    assert (report["uids"], report["holders"]) == (["l1.0"], ["one\n\x1b[2Jtwo"])
    assert Tutti(*listing, "none.").expect() == []
    Tutti(*listing, "l").expect(2, "prefix")


def check_output(etcd: Etcd) -> None:
    arguments = ["claim", f"{'o' * 1000}.[0:200]", "-n", "200", f"--store={etcd.store}"]
    with open("/dev/full", "wb") as full:
        Tutti(*arguments, out=full.fileno()).expect(2, "none is kept")
    assert not etcd.keys("o")

    reader, writer = os.pipe()
    stuck = Tutti(*arguments, out=writer)
    os.read(reader, 1)
    stuck.child.terminate()
    stuck.expect(1, "stopped")
    assert not etcd.keys("o")

    os.close(reader)
    Tutti(*arguments, "--hold", out=writer).expect(2, "none is kept")
    os.close(writer)
    assert not etcd.keys("o")


def commands(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    check_claims(etcd)
    check_listing(etcd)
    check_output(etcd)


def full_grids(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    check_full_grid(etcd)
    check_crowded_grid(etcd)


def paused_holder(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    holder = hold_briefly(etcd.store, "b.[0:2]", 2, 2)
    holder.child.send_signal(signal.SIGSTOP)
    heir = claim(etcd.store, "b.[0:2]", 2, "--wait=50s")
    assert all(fence > holder.fences()[uid] for uid, fence in heir.fences().items())
    holder.child.send_signal(signal.SIGCONT)
    holder.expect(1, "not renewed in time")
    assert etcd.fences() == heir.fences()


def meddling(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    revoked, robbed = (hold_briefly(etcd.store, f"{name}.[0:2]", 2, 10) for name in "cd")
    etcd.control("lease", "revoke", f"{etcd.keys()['c.0'].lease:x}")
    etcd.control("del", f"{UIDS}d.1")
    revoked.expect(1, "no longer has their lease")
    robbed.expect(1, "or one of their keys")


def lowered_limits(stack: ExitStack) -> None:
    etcd = Etcd(stack, "--max-txn-ops=9", "--max-request-bytes=4096").start()
    for name, count in [("s", 150), ("l" * 500, 20)]:
        first, second = (claim(etcd.store, f"{name}.[0:{2 * count}]", count) for _ in range(2))
        assert first.fences() | second.fences() == etcd.fences(f"{name}.")
        assert len(etcd.keys(f"{name}.")) == 2 * count
    claim(etcd.store, "h" * 4000 + ".[0:2]", 1).expect(3, "too large")
