"""What an operator can change in a camera.

`commands` travel in the internal topic, and `replies` come back. `marks` keeps what was said about routes, and
`model_file` is a model on its way between cameras.
"""
