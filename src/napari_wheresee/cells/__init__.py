"""Finding cells, telling which are tumour, and measuring their stain. No marker is known here."""
