"""Signatures on a copy of the PDF that carries the manifest. Nothing here uses the network."""

import datetime
import io
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock

from validator.errors import InputError, brief
from validator.extras import require
from validator.store import evidence, runs
from validator.store.evidence import MANIFEST, SIGNED
from validator.store.folder import replace_file

REPORT = "report.pdf"
CLAIMED_TIME = "A signature's time is its signer's own claim, and revocation is not checked."


@dataclass
class Verified:
    confirmed: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def _load_pyhanko() -> None:
    require("pyhanko.sign")
    for name in ("pyhanko", "pyhanko_certvalidator"):  # they log a stack trace for each refusal
        logging.getLogger(name).setLevel(logging.CRITICAL)


def sign(folder: Path, key: Path, ask_password: Callable[[], str], reason: str | None) -> str:
    """Adds a signature, and returns the signer's name."""
    _load_pyhanko()
    runs.read_sealed(folder)
    if REPORT not in evidence.read_seal(folder).hashes:
        raise InputError(
            f"The run in {folder} has no {REPORT}. Make one with `validate report --format pdf`."
        )
    signer = _signer(key, ask_password)
    with FileLock(folder / ".signing"):  # or one of two signatures made at once would be lost
        is_signed = (folder / SIGNED).exists()
        if is_signed and (problems := verify(folder, []).problems):
            raise InputError(f"{problems[0]} No signature was added.")
        replace_file(folder / SIGNED, _signed(folder, is_signed, signer, reason))
    (folder / ".signing").unlink(missing_ok=True)
    return _name(signer.signing_cert)


def _signer(key: Path, ask_password: Callable[[], str]) -> Any:
    from pyhanko.sign.signers import SimpleSigner

    if not key.is_file():
        raise InputError(f"--key: there is no file {key}.")
    try:
        signer = SimpleSigner.load_pkcs12(key)
        if signer is None:
            signer = SimpleSigner.load_pkcs12(key, passphrase=ask_password().encode())
    except TypeError, AttributeError, AssertionError:  # it holds certificates alone
        raise InputError(f"{key} holds no private key with its certificate.") from None
    if signer is None:
        raise InputError(f"{key} does not open: the password is wrong, or it is no PKCS#12 file.")
    certificate = signer.signing_cert
    now = datetime.datetime.now(datetime.UTC)
    if not certificate.not_valid_before <= now <= certificate.not_valid_after:
        raise InputError(
            f"The certificate in {key} is valid from {certificate.not_valid_before:%Y-%m-%d} to "
            f"{certificate.not_valid_after:%Y-%m-%d}, and not now."
        )
    return signer


def _signed(folder: Path, is_signed: bool, signer: Any, reason: str | None) -> bytes:
    """Each signature is appended, so that the bytes of the earlier ones stay as they are."""
    from pyhanko.pdf_utils import embed
    from pyhanko.pdf_utils.incremental_writer import IncrementalPdfFileWriter
    from pyhanko.sign import PdfSignatureMetadata, sign_pdf
    from pyhanko.sign.fields import SigSeedSubFilter

    source = (folder / (SIGNED if is_signed else REPORT)).read_bytes()
    writer = IncrementalPdfFileWriter(io.BytesIO(source))
    if not is_signed:
        manifest = embed.EmbeddedFileObject.from_file_data(
            writer, (folder / MANIFEST).read_bytes(), mime_type="application/json"
        )
        described = embed.FileSpec(
            MANIFEST,
            file_name=MANIFEST,
            embedded_data=manifest,
            description="Hashes of the run's files",
            af_relationship=embed.generic.NameObject("/Data"),
        )
        embed.embed_file(writer, described)
    name = f"Signature{len(writer.prev.embedded_signatures) + 1}"
    about = PdfSignatureMetadata(name, reason=reason, subfilter=SigSeedSubFilter.PADES)
    return sign_pdf(writer, about, signer).getvalue()


def _name(certificate: Any) -> str:
    subject = certificate.subject.native
    name = subject.get("common_name") or certificate.subject.human_friendly
    organisation = subject.get("organization_name")
    return f"{name} ({organisation})" if organisation else str(name)


def verify(folder: Path, trusted: Sequence[Path]) -> Verified:
    """With no certificate to trust, it shows only that nothing has changed since the signing."""
    if not (folder / SIGNED).exists():
        return Verified(problems=[f"Nobody has signed: there is no {SIGNED}."] if trusted else [])
    _load_pyhanko()
    roots = _certificates(trusted)
    try:
        return _verified(folder, roots)
    except Exception as error:  # a damaged PDF fails in many ways
        return Verified(problems=[f"{SIGNED} is damaged ({brief(error)})."])


def _certificates(files: Sequence[Path]) -> list[Any]:
    from pyhanko.keys import load_certs_from_pemder

    found = []
    for file in files:
        try:
            own = [one for one in load_certs_from_pemder([str(file)]) if one.subject.native]
        except OSError, ValueError, TypeError:
            own = []
        if not own:
            raise InputError(f"--trust: {file} is not a certificate in PEM or DER form.")
        found += own
    return found


def _verified(folder: Path, roots: list[Any]) -> Verified:
    from pyhanko.pdf_utils.reader import PdfFileReader

    content = (folder / SIGNED).read_bytes()
    reader = PdfFileReader(io.BytesIO(content))
    signatures = reader.embedded_regular_signatures
    if not signatures:
        return Verified(problems=[f"{SIGNED} holds no signature."])
    found = Verified()
    for signature in signatures:
        _check(signature, roots, signature is signatures[-1], found)
    carried = _manifest_in(reader.get_historical_resolver(signatures[0].signed_revision))
    report = folder / REPORT
    is_its_report = report.is_file() and content.startswith(report.read_bytes())
    if not is_its_report or carried != (folder / MANIFEST).read_bytes():
        found.problems.append("The folder no longer matches the manifest that was signed.")
    if not found.problems:
        found.confirmed += ["The signed manifest is this folder's.", CLAIMED_TIME]
    return found


def _manifest_in(revision: Any) -> bytes:
    names = revision.root["/Names"]["/EmbeddedFiles"]["/Names"]
    entries = {str(names[place]): names[place + 1] for place in range(0, len(names), 2)}
    return entries[MANIFEST].get_object()["/EF"]["/F"].data


def _check(signature: Any, roots: list[Any], is_last: bool, found: Verified) -> None:
    from pyhanko.sign.diff_analysis import ModificationLevel
    from pyhanko.sign.validation import KeyUsageConstraints, validate_pdf_signature
    from pyhanko.sign.validation.status import SignatureCoverageLevel
    from pyhanko_certvalidator import ValidationContext

    when = signature.self_reported_timestamp
    # An auditor may come after the certificate has expired, so it is judged as at the signing.
    context = ValidationContext(trust_roots=roots, allow_fetching=False, moment=when)
    any_use = KeyUsageConstraints(key_usage=set())
    status = validate_pdf_signature(signature, context, key_usage_settings=any_use)
    who = _name(status.signing_cert)
    if is_last:
        is_unchanged = status.coverage == SignatureCoverageLevel.ENTIRE_FILE
    else:
        level = status.modification_level
        is_unchanged = level is not None and level <= ModificationLevel.FORM_FILLING
    if not (status.intact and status.valid and is_unchanged):
        found.problems.append(
            f"The signature of {who} does not hold: the PDF was changed after it."
        )
    elif roots and not status.trusted:
        found.problems.append(f"The signature of {who} is not by a certificate that you trust.")
    else:
        reason = signature.sig_object.get("/Reason")
        line = f"Signed by {who}" + (f" on {when:%Y-%m-%d at %H:%M %Z}" if when else "")
        line += f": {reason}." if reason else "."
        found.confirmed.append(line if roots else f"{line} That name is unproven without --trust.")
