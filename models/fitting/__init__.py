"""The steps of training. Only `models.training` imports these, since they load scikit-learn."""
