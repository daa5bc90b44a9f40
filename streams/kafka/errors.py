class ServiceError(Exception):
    """The worker cannot go on. The message is one line for the operator: the cause, and the way out."""
