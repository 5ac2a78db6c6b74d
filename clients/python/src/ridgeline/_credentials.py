"""Reads certificates and tokens."""

from __future__ import annotations

import re
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import grpc

from ridgeline.errors import CredentialsError

File = str | PathLike[str]


@dataclass(frozen=True)
class Tls:
    """With nothing set, the server's certificate is checked against the usual authorities."""

    ca_file: File | None = None
    certificate_file: File | None = None
    """With `key_file`, for a server that wants the client's certificate too."""
    key_file: File | None = None
    server_name: str | None = None
    """The name on the server's certificate, if it is not the address."""


def _read(path: File) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except OSError as error:
        raise CredentialsError(f"{path}: cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise CredentialsError(f"{path}: is not UTF-8 text") from None


def _read_pem(path: File | None, kind: str) -> bytes | None:
    if path is None:
        return None
    text = _read(path)
    if f"{kind}-----" not in text:
        raise CredentialsError(f"{path}: has no {kind.lower()} in PEM")
    return text.encode()


def load_tls(tls: Tls) -> grpc.ChannelCredentials:
    if (tls.certificate_file is None) != (tls.key_file is None):
        raise CredentialsError("a client's certificate and its key must be given together")
    return grpc.ssl_channel_credentials(
        _read_pem(tls.ca_file, "CERTIFICATE"),
        _read_pem(tls.key_file, "PRIVATE KEY"),
        _read_pem(tls.certificate_file, "CERTIFICATE"),
    )


def load_token(token: str | None, token_file: File | None) -> str | None:
    if token is None and token_file is not None:
        lines = (re.sub(r"(^|\s)#.*", "", line).strip() for line in _read(token_file).splitlines())
        token = next(filter(None, lines), None)
        if token is None:
            raise CredentialsError(f"{token_file}: has no token")
    if token is not None and not re.fullmatch(r"[!-~]+", token):
        raise CredentialsError("a token must be printable ASCII, with no space or line end")
    return token
