//! Tiled, threaded, SIMD passes over columns.
//!
//! A [`Design`] describes the model matrix X without holding it. A pass ([`Data::fold`]) reads the
//! source buffers into one cache-sized [`Tile`] at a time, centring and scaling as it goes, and
//! every model is written in terms of a tile's three products: XW, XᵀR and XᵀSX.

mod block;
mod cholesky;
mod design;
mod kernels;
mod moments;
pub(crate) mod normal;
mod parallel;
mod pass;
mod pick;
mod product;
mod rank;
mod rows;
mod simd;
mod softmax;
pub(crate) mod special;
mod tile;

pub(crate) use block::Block;
pub(crate) use cholesky::Cholesky;
pub(crate) use design::{Categories, Combination, Design, Factor, MISSING, Reader};
pub(crate) use kernels::{combine, cross, dot};
pub(crate) use moments::{ClassMoments, Scatter, Standardizer, variance_in};
pub(crate) use parallel::{map_items, map_pieces, map_tasks};
pub(crate) use pass::{Data, Subset};
pub(crate) use pick::Pick;
pub(crate) use product::product;
pub(crate) use rank::Basis;
pub(crate) use rows::Rows;
pub(crate) use simd::{dispatch, vectorised};
pub(crate) use softmax::{Softmax, complement};
pub(crate) use tile::Tile;

/// A dense column-major matrix of doubles.
pub type Matrix = nalgebra::DMatrix<f64>;
/// A dense vector of doubles.
pub type Vector = nalgebra::DVector<f64>;

/// Copies the upper triangle over the lower.
pub(crate) fn symmetrise(matrix: &mut Matrix) {
    matrix.fill_lower_triangle_with_upper_triangle();
}
