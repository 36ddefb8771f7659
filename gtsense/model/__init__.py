"""Trained models: their features, finder and classifier. Nothing here imports TensorFlow."""
