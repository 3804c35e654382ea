"""Receipts as bytes: an in-toto statement in a DSSE envelope, signed with Ed25519."""

import json
import os
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from securesystemslib.dsse import Envelope
from securesystemslib.exceptions import VerificationError
from securesystemslib.signer import CryptoSigner, SSlibKey

from remit.errors import Refusal
from remit.rules.receipt import Receipt

PAYLOAD_TYPE = "application/vnd.in-toto+json"
STATEMENT_TYPE = "https://in-toto.io/Statement/v1"
PREDICATE_TYPE = "urn:remit:receipt:v1"
PRIVATE_KEY = "signing-key.pem"
PUBLIC_KEY = "signing-key.pub"

Key = SSlibKey


class Invalid(Exception):
    pass


@dataclass(frozen=True)
class Statement:
    commit: str
    tree: str
    receipt: Receipt


def signer(folder: Path) -> CryptoSigner:
    """The user's key, made on first use."""
    private = folder / PRIVATE_KEY
    pem = serialization.Encoding.PEM
    if not private.exists():
        folder.mkdir(parents=True, exist_ok=True)
        plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        # A link appears whole or not at all, and fails if another process was first.
        with tempfile.NamedTemporaryFile(dir=folder, buffering=0) as new, suppress(FileExistsError):
            new.write(Ed25519PrivateKey.generate().private_bytes(pem, *plain))
            os.fsync(new.fileno())
            os.link(new.name, private)
    try:
        key = serialization.load_pem_private_key(private.read_bytes(), None)
    except (ValueError, TypeError):
        raise Refusal(f"The signing key {private} is damaged.", "Restore it, or remove it to get a new one.") from None
    if not (folder / PUBLIC_KEY).exists():
        public = key.public_key().public_bytes(pem, serialization.PublicFormat.SubjectPublicKeyInfo)
        (folder / PUBLIC_KEY).write_bytes(public)
    return CryptoSigner(key)


def public_key(pem: str, name: str) -> Key:
    try:
        return SSlibKey.from_crypto(serialization.load_pem_public_key(pem.encode()))
    except (ValueError, UnsupportedAlgorithm):
        raise Refusal(f"{name} is not a public key.", "Its owner prints theirs with: remit key") from None


def seal(statement: Statement, by: CryptoSigner) -> bytes:
    """Signs the statement. A digest set matches on any one of its fields, so the tree is not in the subject's."""
    payload = {
        "_type": STATEMENT_TYPE,
        "subject": [{"name": "commit", "digest": {"gitCommit": statement.commit}}],
        "predicateType": PREDICATE_TYPE,
        "predicate": statement.receipt.but(tree=statement.tree).model_dump(mode="json"),
    }
    envelope = Envelope(json.dumps(payload).encode(), PAYLOAD_TYPE, {})
    envelope.sign(by)
    return json.dumps(envelope.to_dict()).encode()


def unseal(data: bytes, trusted: Sequence[Key]) -> Statement:
    """Checks the signature, and only then reads the statement."""
    try:
        envelope = Envelope.from_dict(json.loads(data))
    except Exception:
        raise Invalid("its note is not a receipt") from None
    if not any(key.keyid in envelope.signatures for key in trusted):
        raise Invalid("its receipt is signed by an unknown key")
    try:
        envelope.verify(list({key.keyid: key for key in trusted}.values()), 1)
    except VerificationError:
        raise Invalid("its receipt was edited: the signature does not match") from None
    try:
        payload = json.loads(envelope.payload)
        [subject] = payload["subject"]
        if (envelope.payload_type, payload["predicateType"]) != (PAYLOAD_TYPE, PREDICATE_TYPE):
            raise ValueError
        digest = subject["digest"]
        receipt = Receipt.model_validate(payload["predicate"])
        return Statement(digest["gitCommit"], receipt.tree or digest["gitTree"], receipt)
    except (ValueError, KeyError, TypeError):
        raise Invalid("its receipt is of a kind that this Remit does not know") from None
