"""The main job, in the order that it runs: sync, describe, review, publish and apply."""
