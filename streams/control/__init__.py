"""What an operator can change in a camera.

`commands` travel in the internal topic, and `replies` come back. `client` is the operator's end, and `executing` the
camera's. `model_file` is a model on its way between cameras.
"""
