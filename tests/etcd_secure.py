"""The commands against an etcd with TLS and users."""

import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from etcd import Etcd, Tutti, claim, hold

PASSWORD = 'pä: "x"\\'


def certify(folder: Path, name: str, subject: str, *extensions: str) -> None:
    """Signed by ca.pem if it has extensions, and otherwise by itself."""

    def openssl(line: str) -> None:
        subprocess.run(["openssl", *line.split()], cwd=folder, check=True, capture_output=True)

    request = f"req -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
    if not extensions:
        return openssl(f"{request} -subj {subject} -x509 -out {name}.pem")
    (folder / "extensions").write_text("\n".join(extensions))
    openssl(f"{request} -subj {subject} -out request")
    signer = "-CA ca.pem -CAkey ca.key -CAcreateserial -extfile extensions"
    return openssl(f"x509 -req -in request {signer} -out {name}.pem")


def identity(folder: Path, name: str) -> list[str]:
    return [f"--cert={folder}/{name}.pem", f"--key={folder}/{name}.key"]


def add_users(etcd: Etcd) -> None:
    etcd.control("user", "add", "root:root")
    etcd.control("user", "grant-role", "root", "root")
    etcd.control("user", "add", "ann", f"--new-user-password={PASSWORD}")
    etcd.control("role", "add", "claims")
    etcd.control("role", "grant-permission", "claims", "--prefix", "readwrite", "/tutti/")
    etcd.control("user", "grant-role", "ann", "claims")
    etcd.control("auth", "enable")
    etcd.control_flags.append("--user=root:root")


def tls(stack: ExitStack) -> None:
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    certify(folder, "ca", "/CN=ca")
    certify(folder, "other", "/CN=other")
    certify(folder, "server", "/O=server", "subjectAltName=IP:127.0.0.1")
    certify(folder, "named", "/CN=ann", "extendedKeyUsage=clientAuth")
    certify(folder, "plain", "/O=plain", "extendedKeyUsage=clientAuth")
    flags = [f"--cert-file={folder}/server.pem", f"--key-file={folder}/server.key"]
    flags += [f"--trusted-ca-file={folder}/ca.pem", "--client-cert-auth", "--bcrypt-cost=4"]
    etcd = Etcd(stack, *flags, scheme="https").start()
    trust, named = f"--cacert={folder}/ca.pem", identity(folder, "named")
    etcd.control_flags = [trust, *named]

    def attempt(store: str, *flags: str, **variables: str) -> Tutti:
        return claim(store, "t.[0:99]", 1, *flags, **variables)

    variables = {
        "ETCDCTL_CACERT": "ca.pem",
        "ETCDCTL_CERT": "named.pem",
        "ETCDCTL_KEY": "named.key",
    }
    fences = attempt(etcd.store, **{k: f"{folder}/{v}" for k, v in variables.items()}).fences()
    fences |= attempt(etcd.store, trust, *named).fences()
    fences |= attempt(etcd.url, "--insecure-skip-tls-verify", *named).fences()

    attempt(etcd.store.replace("etcd:", "etcds:"), *named).expect(3, "certificate")
    attempt(etcd.url, f"--cacert={folder}/other.pem", *named).expect(3, "certificate")
    attempt(f"https://localhost:{etcd.port}", trust, *named).expect(3, "localhost")
    attempt(etcd.url, f"--cacert={folder}/ca.key", *named).expect(2, "certificate")
    attempt(etcd.url, trust, "--timeout=300ms").expect(3, "did not answer")
    attempt(etcd.store, "--timeout=300ms").expect(3, "etcd")
    assert etcd.fences() == fences and len(fences) == 3

    add_users(etcd)
    attempt(etcd.url, trust, *named).expect(2, "without a common name")
    login = {"ETCDCTL_USER": f"ann:{PASSWORD}"}
    fences |= attempt(etcd.url, trust, *identity(folder, "plain"), **login).fences()
    assert etcd.fences() == fences


def logins(stack: ExitStack) -> None:
    etcd = Etcd(stack, "--bcrypt-cost=4").start()
    file = etcd.folder / "password"
    file.write_bytes(f"\ufeff{PASSWORD}\r\n".encode())
    login = ["--user=ann", f"--password-file={file}"]
    early = hold(etcd.store, "early.[0:2]", 2, 60, *login)
    assert early.fences()
    add_users(etcd)

    claim(etcd.store, "u.[0:9]", 1).expect(2, "wants a login")
    wrong = claim(etcd.store, "u.[0:9]", 1, "--user=ann", ETCDCTL_PASSWORD="hunter2")
    wrong.expect(2, "authentication failed")
    assert "hunter2" not in wrong.complaint()
    claim(etcd.store, "u.[0:9]", 1, *login, "--namespace=/else/").expect(2, "permission denied")
    holder = hold(etcd.store, "u.[0:9]", 9, 60, *login)
    assert holder.fences() == etcd.fences("u.")
    claim(etcd.store, "once.[0:9]", 2, *login).expect()
    listing = Tutti("list", "u.", f"--store={etcd.store}", *login)
    assert listing.expect() == list(holder.fences())

    early.stop()
    assert etcd.keys("early.") == {}

    etcd.kill()
    etcd.flags.append("--auth-token-ttl=1")
    etcd.start()
    time.sleep(2.5)
    holder.stop()
    assert Tutti("list", "u.", f"--store={etcd.store}", *login).expect() == []
