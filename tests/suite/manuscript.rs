//! Plots of odds, effects, residuals, gains and paths.
