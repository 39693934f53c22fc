"""The commands against an etcd that dies, hangs or loses replies."""

import json
import signal
import socket
import threading
import time
from collections import Counter
from contextlib import ExitStack

from etcd import PATIENCE_S, UIDS, Etcd, Tutti, claim, hold, hold_briefly, wait_until
from etcd_proxy import Reply, Request, proxy


def restart(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    patient, hasty = hold(etcd.store, "p.[0:4]", 4, 60), hold_briefly(etcd.store, "h.[0:4]", 4, 1)
    before = patient.fences() | hasty.fences()
    etcd.kill()
    hasty.expect(1, "not renewed in time")
    heir = claim(etcd.store, "h.[0:4]", 4, "--wait=50s")
    etcd.start()
    assert etcd.fences("p.") == patient.fences()
    patient.stop()
    assert etcd.keys("p.") == {}
    assert min(heir.fences().values()) > max(before.values())


def election(stack: ExitStack) -> None:
    """A former leader that wakes up revokes the lease that it knew. By then that is empty."""
    etcd = Etcd(stack, "--max-txn-ops=20").start()
    holder = hold(etcd.store, "e.[0:50]", 50, 12, "--holder=me")
    assert holder.fences()
    old = etcd.keys()["e.0"].lease
    etcd.kill()
    etcd.start()
    wait_until(lambda: all(key.lease != old for key in etcd.keys().values()), 0.3)
    etcd.control("lease", "revoke", f"{old:x}")
    assert etcd.fences() == holder.fences() and etcd.keys()["e.0"].holder == "me"
    holder.stop()
    assert etcd.keys(root="/tutti/") == {}


def hang(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    leaver = hold(etcd.store, "l.[0:4]", 4, 60)
    assert leaver.fences()
    holder = hold_briefly(etcd.store, "h.[0:4]", 4, 2)
    etcd.send(signal.SIGSTOP)
    leaver.child.terminate()
    late = claim(etcd.store, "h.[0:8]", 1, "--timeout=300ms")
    holder.expect(1, "not renewed in time")
    late.expect(3, "did not answer within 300 ms")
    leaver.child.send_signal(signal.SIGINT)
    leaver.expect(1, "may stay taken")


def slow_requests(stack: ExitStack) -> None:
    """A renewal waits neither for a transaction nor for the count of its keys."""
    etcd = Etcd(stack).start()
    seen: Counter[str] = Counter()
    is_renewed = threading.Event()
    stack.callback(is_renewed.set)

    def stall(request: Request) -> Reply:
        seen[request.method] += 1
        is_later_take = request.method == "kv/txn" and seen["kv/txn"] > 1
        if is_later_take or request.method == "lease/timetolive":
            is_renewed.wait(PATIENCE_S)
        if seen["lease/keepalive"] > 1:
            is_renewed.set()
        return request.forward(etcd.port)

    holder = hold(proxy(stack, stall), "s.[0:1000000]", 130, 8)
    assert holder.fences() == etcd.fences() and is_renewed.is_set()


def slow_last_renewal(stack: ExitStack) -> None:
    """It takes longer than the quarter of the lease time after which another is due."""
    etcd = Etcd(stack).start()

    def delay_renewals(request: Request) -> Reply:
        time.sleep(2.3 if request.method == "lease/keepalive" else 0)
        return request.forward(etcd.port)

    claim(proxy(stack, delay_renewals), "s.[0:2]", 1, "--ttl=8").expect()


def slow_grants(stack: ExitStack) -> None:
    """With this drift, a holder trusts a lease of 1 s for a third of that."""
    etcd = Etcd(stack).start()

    def delay_grants(request: Request) -> Reply:
        time.sleep(0.4 if request.method == "lease/grant" else 0)
        return request.forward(etcd.port)

    claim(proxy(stack, delay_grants), "s.[0:2]", 1, "--ttl=1", "--drift=0.5").expect(3, "too slow")


def lost_replies(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    seen: Counter[bytes] = Counter()
    writes: list[Request] = []

    def lose_every_other(request: Request) -> Reply | None:
        reply = request.forward(etcd.port)
        if b"request_put" in request.body:
            writes.append(request)
        seen[request.method.encode() + request.body] += 1
        return reply if seen[request.method.encode() + request.body] % 2 == 0 else None

    store = proxy(stack, lose_every_other)
    rival = hold(etcd.store, "r.[0:400]", 100, 60)
    theirs = rival.fences()
    holder = hold(store, "r.[0:400]", 250, 60)
    assert holder.fences() | theirs == etcd.fences() and len(etcd.keys()) == 350

    # Late copies of its transactions find the rival's uids free, and must leave them so.
    rival.stop()
    assert writes and all(request.forward(etcd.port).status == 200 for request in writes)
    assert etcd.fences() == holder.fences()
    holder.stop()
    assert etcd.keys() == {}


def deposed_leader(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()

    def renew_in_an_old_term(request: Request) -> Reply:
        reply = request.forward(etcd.port)
        if request.method == "lease/keepalive":
            body = json.loads(reply.body)
            body["result"]["header"]["raft_term"] = "1"
            reply.body = json.dumps(body).encode()
        return reply

    holder = hold_briefly(proxy(stack, renew_in_an_old_term), "d.[0:2]", 1, 2)
    holder.expect(1, "not renewed in time")


def pages(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    count = 10050
    claim(etcd.store, f"p.[0:{count}]", count).expect()
    uids = [f"p.{index}" for index in range(count)]

    def list_while_deleting(uid: str, compacts: bool) -> list[str]:
        def act_before_second_page(request: Request) -> Reply:
            if json.loads(request.body)["revision"] != "0":
                deletion = json.loads(etcd.control("del", UIDS + uid, "-w=json"))
                if compacts and deletion.get("deleted"):
                    etcd.control("compact", str(deletion["header"]["revision"]))
            return request.forward(etcd.port)

        store = proxy(stack, act_before_second_page)
        return Tutti("list", f"--store={store}", "--timeout=60s").expect()

    # By their bytes, these two are on the last page.
    assert list_while_deleting("p.9998", compacts=False) == uids
    assert list_while_deleting("p.9999", compacts=True) == uids[:9998] + uids[10000:]


def members(stack: ExitStack) -> None:
    etcd = Etcd(stack).start()
    closed, mute = (stack.enter_context(socket.socket()) for _ in range(2))
    closed.bind(("127.0.0.1", 0))
    mute.bind(("127.0.0.1", 0))
    mute.listen()
    absent = ",".join(f"127.0.0.1:{each.getsockname()[1]}" for each in (closed, mute))
    followed: list[Request] = []
    target = proxy(stack, followed.append).replace("etcd:", "http:")
    redirect = proxy(stack, lambda _: Reply(307, b"", {"Location": target}))

    claim(redirect, "m.[0:9]", 1).expect(3, "HTTP status 307")
    variables = dict.fromkeys(["http_proxy", "all_proxy", "HTTP_PROXY"], target)
    found = claim(f"{redirect},{absent},{etcd.store}", "m.[0:9]", 2, "--timeout=9s", **variables)
    assert found.fences() == etcd.fences() and not followed


def two_clusters(stack: ExitStack) -> None:
    etcd, other = Etcd(stack).start(), Etcd(stack).start()
    holder = hold_briefly(f"{etcd.store},{other.store}", "m.[0:9]", 1, 2)
    etcd.kill()
    holder.expect(1, "not renewed in time")
    assert other.keys() == {}
