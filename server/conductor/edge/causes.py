"""Why a request failed, in a few words. Libraries wrap the cause in layers, and add the URL."""

import os
import socket
import ssl


def cause_of(error: BaseException) -> str:
    layers = [error]
    while inner := layers[-1].__cause__ or layers[-1].__context__:
        layers.append(inner)
    for layer in reversed(layers):
        if isinstance(layer, ssl.SSLCertVerificationError) and hasattr(layer, "verify_message"):
            return f"its certificate is not trusted ({layer.verify_message})"
        if isinstance(layer, ssl.SSLError):
            return "the TLS handshake failed"
        if isinstance(layer, socket.gaierror | UnicodeError):
            return "its name does not resolve"
        if isinstance(layer, TimeoutError):
            return "it did not answer in time"
        if isinstance(layer, OSError) and layer.errno:
            return os.strerror(layer.errno).lower()
    return f"its answer makes no sense ({type(error).__name__})"
