"""Takes the HELOC model from its first run to a reviewed report with two signatures.

    python examples/review/run.py heloc.csv work

HELOC is FICO's Explainable Machine Learning Challenge data; get it from its publisher. Signing
needs the 'sign' extra. The keys made here are throwaways, and a bank has its own.
"""

import datetime
import os
import pickle
import secrets
import subprocess
import sys
from pathlib import Path

import pandas as pd
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import pkcs12
from sklearn.model_selection import train_test_split
from xgboost import XGBClassifier

HERE = Path(__file__).resolve().parent
PASSWORD = secrets.token_urlsafe()
SIGNERS = {"validator": "Prepared", "committee": "Approved"}


def fit(data: pd.DataFrame) -> None:
    development, held_out = train_test_split(data, test_size=0.4, random_state=0)
    model = XGBClassifier(n_estimators=200, max_depth=3, learning_rate=0.04, min_child_weight=10)
    model.fit(development.drop(columns="RiskPerformance"), development.RiskPerformance == "Bad")
    Path("model.pkl").write_bytes(pickle.dumps(model))
    development.to_parquet("development.parquet")
    held_out.to_parquet("data.parquet")


def make_key(role: str) -> None:
    key = ec.generate_private_key(ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, f"Example {role}")])
    now = datetime.datetime.now(datetime.UTC)
    day = datetime.timedelta(days=1)
    unsigned = x509.CertificateBuilder(
        name, name, key.public_key(), x509.random_serial_number(), now - day, now + day
    )
    certificate = unsigned.sign(key, hashes.SHA256())
    locked = serialization.BestAvailableEncryption(PASSWORD.encode())
    bundle = pkcs12.serialize_key_and_certificates(None, key, certificate, None, locked)
    Path(f"{role}.p12").write_bytes(bundle)
    Path(f"{role}.pem").write_bytes(certificate.public_bytes(serialization.Encoding.PEM))


def validate(*args: object) -> None:
    words = [str(arg) for arg in args]
    print("$ validate", *words, flush=True)
    environment = os.environ | {"VALIDATOR_KEY_PASSWORD": PASSWORD}
    subprocess.run([sys.executable, "-m", "validator", *words], env=environment, check=True)


source, work = map(Path, sys.argv[1:])
heloc = pd.read_parquet(source) if source.suffix == ".parquet" else pd.read_csv(source)
work.mkdir()
os.chdir(work)
fit(heloc)

inputs = ("model.pkl", "data.parquet", "--reference", "development.parquet")
validate(*inputs, "--config", HERE.parent / "heloc.yaml", "--format", "html", "--out", "run")
validate(
    "review", "run", "--out", "starter.yaml"
)  # filled in, it becomes this folder's review.yaml
formats = "html,pdf,docx,xlsx"
validate(
    "report", "run", "--review", HERE / "review.yaml", "--format", formats, "--out", "reviewed"
)
for role, reason in SIGNERS.items():
    make_key(role)
    validate("sign", "reviewed", "--key", f"{role}.p12", "--reason", reason)
validate("verify", "reviewed", "--trust", "validator.pem", "--trust", "committee.pem")
