"""Ask a model for a typed answer: providers, the relay, recordings, the journal and the limits."""

from labwright.models.asking import Models, probe
from labwright.models.choice import Role, require_model
from labwright.models.recording import Recording
from labwright.models.tools import Rejected, Seen, Tool

__all__ = ["Models", "Recording", "Rejected", "Role", "Seen", "Tool", "probe", "require_model"]
