"""Turn relations into a network's inputs. Training and prediction share this code."""
