"""A camera's stages, a folder for each. `streams/camera.py` lists them, and `stage.py` says what they share."""
