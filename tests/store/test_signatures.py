import datetime
import io
import shutil
from pathlib import Path

import pytest
from helpers import borrowers, cli, true_pd
from pypdf import PdfReader

import validator
from validator.store import evidence

pytest.importorskip("pyhanko")
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12

SIGNED = Path("run/report.signed.pdf")


def make_key(who, password=None, issuer=None, days=1):
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, who)])
    issuer_key, issuer_name = issuer or (key, name)
    end = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=days)
    start = end - datetime.timedelta(days=9)
    unsigned = x509.CertificateBuilder(
        issuer_name, name, key.public_key(), x509.random_serial_number(), start, end
    ).add_extension(x509.BasicConstraints(issuer is None, None), critical=True)
    certificate = unsigned.sign(issuer_key, hashes.SHA256())
    lock = serialization.NoEncryption()
    if password:
        lock = serialization.BestAvailableEncryption(password.encode())
    bundle = pkcs12.serialize_key_and_certificates(None, key, certificate, None, lock)
    Path(f"{who}.p12").write_bytes(bundle)
    Path(f"{who}.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    return key, name


@pytest.fixture(scope="module")
def unsigned(tmp_path_factory):
    out = tmp_path_factory.mktemp("unsigned") / "run"
    data = borrowers(500).assign(pd=true_pd)
    return validator.validate(data, score="pd", only="discrimination", format="pdf", out=out).folder


@pytest.fixture(autouse=True)
def _signed_once(unsigned):
    shutil.copytree(unsigned, "run")
    make_key("first", issuer=make_key("bank"))
    assert cli("sign", "run", "--key", "first.p12") == 0


def test_two_sign_in_turn_and_verify_names_both(monkeypatch, capsys):
    once = SIGNED.read_bytes()
    make_key("second", "sésame")
    monkeypatch.setattr("sys.stdin", io.StringIO("sésame\n"))
    assert cli("sign", "run", "--key", "second.p12", "--reason", "Approved") == 0
    assert SIGNED.read_bytes().startswith(once)
    assert PdfReader(SIGNED).attachments["manifest.json"] == [
        Path("run/manifest.json").read_bytes()
    ]
    capsys.readouterr()
    assert cli("verify", "run", "--trust", "bank.pem", "--trust", "second.pem") == 0
    said = capsys.readouterr().out
    assert "Signed by first on" in said
    assert "Signed by second on" in said
    assert cli("verify", "run", "--trust", "bank.pem") == 1
    assert cli("verify", "run") == 0


def test_a_namesakes_certificate_is_not_trusted():
    make_key("bank")
    assert cli("verify", "run", "--trust", "bank.pem") == 1


def test_a_folder_that_was_altered_and_sealed_again_is_caught():
    files = {path.name: path.read_bytes() for path in Path("run").iterdir()}
    del files[evidence.MANIFEST], files[SIGNED.name]
    files["findings.json"] += b" "
    for name, content in evidence.seal(files)[0].items():
        Path("run", name).write_bytes(content)
    assert cli("verify", "run", "--trust", "bank.pem") == 1
    assert cli("sign", "run", "--key", "first.p12") == 2


@pytest.mark.parametrize(
    "alter",
    [
        lambda pdf: pdf + b"\n% more",
        lambda pdf: pdf.replace(b"Hashes of", b"Hashes to"),
        lambda pdf: pdf[:-2000],
        lambda pdf: Path("run/report.pdf").read_bytes(),
    ],
)
def test_an_altered_pdf_is_caught(alter):
    altered = alter(SIGNED.read_bytes())
    assert altered != SIGNED.read_bytes()
    SIGNED.write_bytes(altered)
    assert cli("verify", "run") == 1


def test_trust_asks_for_a_signature():
    SIGNED.unlink()
    assert cli("verify", "run", "--trust", "bank.pem") == 1


@pytest.mark.parametrize(
    ("key", "message"),
    [("locked.p12", "password is wrong"), ("old.p12", "not now"), ("bank.pem", "PKCS")],
)
def test_a_key_that_cannot_sign_leaves_the_signatures_as_they_were(
    key, message, monkeypatch, capsys
):
    make_key("locked", "right")
    make_key("old", days=-1)
    monkeypatch.setenv("VALIDATOR_KEY_PASSWORD", "mistaken")
    before = SIGNED.read_bytes()
    assert cli("sign", "run", "--key", key) == 2
    error = capsys.readouterr().err
    assert message in error
    assert "mistaken" not in error
    assert SIGNED.read_bytes() == before
