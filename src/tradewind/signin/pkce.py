"""The proof that whoever finishes a sign-in is who began it (RFC 7636)."""

import base64
import hashlib


def challenge_of(verifier: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
