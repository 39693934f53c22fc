"""Processes that race for a grid, and take over from those that die. etcdctl is the witness."""

from contextlib import ExitStack
from dataclasses import dataclass

from etcd import Etcd, Tutti, claim, hold, hold_briefly, wait_until


@dataclass(frozen=True)
class Race:
    """The grid has a row for each process."""

    etcd: Etcd
    processes: int
    columns: int

    def pattern(self) -> str:
        return f"ffn.[0:{self.processes}].[0:{self.columns}]"

    def grid(self) -> set[str]:
        rows, columns = range(self.processes), range(self.columns)
        return {f"ffn.{row}.{column}" for row in rows for column in columns}

    def start(self, processes: int, *flags: str) -> list[Tutti]:
        """Between them they want the whole grid."""
        size = self.processes * self.columns
        flags = ("--hold", "--ttl=120s", *flags)
        return [
            claim(self.etcd.store, self.pattern(), (size + n) // processes, f"--holder={n}", *flags)
            for n in range(processes)
        ]

    def check_witness(self, holders: list[Tutti]) -> None:
        printed = [
            (uid, str(name), fence)
            for name, holder in enumerate(holders)
            for uid, fence in holder.fences().items()
        ]
        keys = self.etcd.keys()
        assert set(keys) == self.grid() and all(key.writes == 1 for key in keys.values())
        assert sorted(printed) == sorted((uid, key.holder, key.fence) for uid, key in keys.items())

    def fill(self) -> None:
        holders = self.start(self.processes)
        self.check_witness(holders)
        hold(self.etcd.store, self.pattern(), 1, 60).expect(1, "the grid is full")
        for holder in holders:
            holder.child.terminate()
        for holder in holders:
            holder.expect()
        assert self.etcd.keys() == {}

    def reclaim(self, killed: int, ttl_s: int) -> None:
        store, pattern = self.etcd.store, self.pattern()
        victims = [hold_briefly(store, pattern, self.columns, ttl_s) for _ in range(killed)]
        old = [pair for victim in victims for pair in victim.fences().items()]
        survivors = self.start(self.processes - killed, "--wait=60s")
        wait_until(lambda: self.etcd.count() == len(self.grid()), 0.3)
        for victim in victims:
            victim.child.kill()
        self.check_witness(survivors)
        new = self.etcd.fences()
        assert all(new[uid] > fence for uid, fence in old)


def small_grid(stack: ExitStack) -> None:
    Race(Etcd(stack).start(), processes=8, columns=32).reclaim(killed=2, ttl_s=2)
