//! What every plot takes, and PDF.
