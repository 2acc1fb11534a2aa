"""Language models: what is asked, what comes back, and the client that gets it."""

from mathstation.runtime.models.calls import Retries, call
from mathstation.runtime.models.lite import LiteModel, ModelSettings
from mathstation.runtime.models.protocol import (
    CHARACTERS_PER_TOKEN,
    ContextOverflow,
    Message,
    Model,
    ModelUnavailable,
    Reply,
    Request,
    ToolCall,
    TryAgain,
    system,
    user,
)

__all__ = [
    "CHARACTERS_PER_TOKEN",
    "ContextOverflow",
    "LiteModel",
    "Message",
    "Model",
    "ModelSettings",
    "ModelUnavailable",
    "Reply",
    "Request",
    "Retries",
    "ToolCall",
    "TryAgain",
    "call",
    "system",
    "user",
]
