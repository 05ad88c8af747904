"""From a scene to a picture or a video."""
