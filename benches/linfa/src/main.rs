//! Times linfa's logistic regression for `benches/peers.py`.
//!
//! The arguments are the number of columns, the ridge penalty and the tolerance. Standard input holds rows of
//! little-endian doubles, the class first. It prints the seconds and the coefficients as JSON; a failed fit has none.

use linfa::prelude::*;
use linfa_logistic::{LogisticRegression, MultiLogisticRegression};
use ndarray::{Array2, s};
use std::io::Read;
use std::time::Instant;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = std::env::args().skip(1).map(|text| text.parse()).collect::<Result<Vec<f64>, _>>()?;
    let [columns, l2, tolerance] = arguments[..] else { return Err("give the columns, l2 and tolerance".into()) };
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let cells: Vec<f64> = bytes.as_chunks().0.iter().map(|cell| f64::from_le_bytes(*cell)).collect();
    let width = columns as usize + 1;
    let table = Array2::from_shape_vec((cells.len() / width, width), cells)?;
    let data = Dataset::new(table.slice(s![.., 1..]).to_owned(), table.column(0).mapv(|class| class as usize));

    let start = Instant::now();
    let row = |intercept: f64, weights: Vec<f64>| [vec![intercept], weights].concat();
    let coefficients = if data.targets().iter().all(|&class| class < 2) {
        let settings = LogisticRegression::default().alpha(l2).gradient_tolerance(tolerance).max_iterations(500);
        settings.fit(&data).map(|model| {
            let sign = if model.labels().pos.class == 1 { 1.0 } else { -1.0 };
            vec![row(sign * model.intercept(), (sign * model.params()).to_vec())]
        })
    } else {
        let settings = MultiLogisticRegression::default().alpha(l2).gradient_tolerance(tolerance).max_iterations(500);
        settings.fit(&data).map(|model| {
            model.intercept().iter().zip(model.params().columns()).map(|(&b, w)| row(b, w.to_vec())).collect()
        })
    };
    println!("[{}, {:?}]", start.elapsed().as_secs_f64(), coefficients.unwrap_or_default());
    Ok(())
}
