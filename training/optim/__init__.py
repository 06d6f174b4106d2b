"""One optimization step: loss, gradients, learning rate and device."""
