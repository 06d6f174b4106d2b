"""The papers' metrics, on their usual scales: 0 to 100, except NIST."""
