"""Ask a model for a typed answer: providers, the relay, recordings, the journal and the limits."""

from labwright.models.asking import Models, probe
from labwright.models.choice import Role, model_for, require_model
from labwright.models.messages import ToolSpec
from labwright.models.recording import Recording
from labwright.models.thread import Thread, has_room
from labwright.models.tools import Rejected, Seen, Tool, spec_of

__all__ = [
    "Models",
    "Recording",
    "Rejected",
    "Role",
    "Seen",
    "Thread",
    "Tool",
    "ToolSpec",
    "has_room",
    "model_for",
    "probe",
    "require_model",
    "spec_of",
]
