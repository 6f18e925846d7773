"""The data and the training loops of the bundled models. No command of the product needs them."""
