//! Plots as values. A [`Chart`] builds a [`Figure`], which knows nothing of pixels. As a [`Plot`],
//! it is drawn as SVG, PNG or PDF, in text cells or on any plotters drawing area.

mod axis;
mod band;
mod boundary;
mod calibration;
mod canvas;
mod cells;
mod coefficients;
mod confusion;
mod contour;
mod delong;
mod effect;
mod experiment;
mod figure;
mod font;
mod gains;
mod hidden;
mod judged;
mod layout;
mod loss;
mod odds;
mod pairs;
mod path;
mod pdf;
mod pdf_font;
mod plane;
mod ranking;
mod residuals;
mod scores;
mod smoother;
mod spreads;
mod surface;
mod svg;
mod theme;
mod view;
mod why;

pub use axis::Axis;
pub use boundary::Boundary;
pub use calibration::Calibration;
pub use cells::Colours;
pub use coefficients::Coefficients;
pub use confusion::Confusion;
pub use effect::Effect;
pub use experiment::{Learning, Noise};
pub use figure::{Figure, Key, Mark, Panel, Point};
pub use gains::Gains;
pub use hidden::Hidden;
pub use loss::Loss;
pub use odds::OddsRatios;
pub use pairs::Pairs;
pub use path::WeightPaths;
pub use ranking::{PrecisionRecall, Roc};
pub use residuals::Residuals;
pub use scores::ScoreSpread;
pub use surface::Surface;
pub use theme::{Colour, Marker, Shape, Stroke};
pub use why::Why;

use crate::base::files::{extension, write_bytes};
use crate::base::words::{counted, listed};
use crate::base::{Control, Error, ErrorKind, Result, bail, ensure, limits};
use crate::data::Frame;
use crate::evaluate::Comparison;
use crate::model::Model;
use plotters::coord::Shift;
use plotters::prelude::{DrawResult, DrawingArea, DrawingBackend};
use std::path::Path;
use std::sync::Arc;

/// A line of a plot, as numbers.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Series {
    /// The model that it belongs to.
    pub name: String,
    /// The horizontal coordinates.
    pub x: Vec<f64>,
    /// The vertical coordinates.
    pub y: Vec<f64>,
}

impl Series {
    fn of(name: impl Into<String>, points: &[Point]) -> Self {
        let (x, y) = points.iter().copied().unzip();
        Self {
            name: name.into(),
            x,
            y,
        }
    }
}

/// A number that a plot states, such as an AUC.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Statistic {
    /// The model that it belongs to, then the term or the class if there is one for each.
    pub name: String,
    /// What it measures: `AUC`, `AP`, `slope` or `weight`.
    pub measure: &'static str,
    /// Its value.
    pub value: f64,
    /// Its 95% interval, if it has one.
    pub interval: Option<(f64, f64)>,
}

/// A finished chart, which can be drawn as SVG, PNG or PDF, or in text cells.
#[derive(Clone)]
pub struct Plot {
    figure: Arc<Figure>,
    size: (u32, u32),
    font_size: Option<f64>,
    series: Vec<Series>,
    statistics: Vec<Statistic>,
    notes: Vec<String>,
}

impl Plot {
    /// The width and height in pixels unless others are asked for.
    pub(crate) const USUAL_SIZE: (u32, u32) = layout::USUAL_SIZE;

    /// A plot of a figure, at 800 × 500 pixels.
    pub fn new(figure: Figure) -> Self {
        Self {
            figure: Arc::new(figure),
            size: layout::USUAL_SIZE,
            font_size: None,
            series: Vec::new(),
            statistics: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// With another title.
    #[must_use]
    pub fn titled(mut self, title: &str) -> Self {
        Arc::make_mut(&mut self.figure).title = title.to_owned();
        self
    }

    /// With another caption. An empty one leaves its room to the panels.
    #[must_use]
    pub fn captioned(mut self, caption: &str) -> Self {
        Arc::make_mut(&mut self.figure).caption = caption.to_owned();
        self
    }

    /// Without a caption, as for a manuscript that sets its own.
    #[must_use]
    pub fn without_caption(self) -> Self {
        self.captioned("")
    }

    /// With another label on the horizontal axis, of the first panel and of all that share it.
    #[must_use]
    pub fn xlabel(self, label: &str) -> Self {
        self.xlabels(&[label])
    }

    /// With another label on the vertical axis, of the first panel and of all that share it.
    #[must_use]
    pub fn ylabel(self, label: &str) -> Self {
        self.ylabels(&[label])
    }

    /// With a label for each different horizontal axis, in the order of the panels.
    #[must_use]
    pub fn xlabels(self, labels: &[&str]) -> Self {
        self.relabelled("horizontal", labels, |panel| &mut panel.x)
    }

    /// With a label for each different vertical axis, in the order of the panels.
    #[must_use]
    pub fn ylabels(self, labels: &[&str]) -> Self {
        self.relabelled("vertical", labels, |panel| &mut panel.y)
    }

    /// Axes that show different things never get the same label, which would be wrong for one.
    fn relabelled(
        mut self,
        side: &str,
        labels: &[&str],
        axis: fn(&mut Panel) -> &mut Axis,
    ) -> Self {
        let mut old: Vec<String> = Vec::new();
        for axis in Arc::make_mut(&mut self.figure).panels.iter_mut().map(axis) {
            let known = old.iter().position(|label| *label == axis.label);
            let number = known.unwrap_or_else(|| {
                old.push(axis.label.clone());
                old.len() - 1
            });
            if let Some(&label) = labels.get(number) {
                axis.label = label.to_owned();
            }
        }
        if labels.len() != old.len() {
            self.notes.push(format!(
                "This plot has {} ({}), and got {}. Give a list with one for each, in that order.",
                counted(old.len(), &format!("{side} label")),
                listed(&old, 6),
                labels.len()
            ));
        }
        self
    }

    /// With axis labels of this size, in pixels or in a PDF's points. Other text keeps its
    /// proportion to them, and the layout makes room. Set the plot's size first.
    pub fn font_size(mut self, size: f64) -> Result<Self> {
        Self::check_font_size(size, self.size)?;
        self.font_size = Some(size);
        Ok(self)
    }

    /// Checks a font size for a plot of so many pixels.
    pub(crate) fn check_font_size(size: f64, (width, height): (u32, u32)) -> Result<()> {
        const MIN_FONT_SIZE: f64 = 4.0;
        ensure!(
            size >= MIN_FONT_SIZE,
            "a font size of {size} is too small to read; give at least {MIN_FONT_SIZE}"
        );
        let largest = layout::max_font_size((width, height));
        ensure!(
            size <= largest,
            "a font size of {size} leaves no room for the data in a plot of {width} × {height}; \
             give at most {largest}, or a larger width and height"
        );
        Ok(())
    }

    /// At another size in pixels. Marks grow with it, and so does text unless it has a font size.
    pub fn sized(mut self, width: usize, height: usize) -> Result<Self> {
        Self::check_size(width, height)?;
        self.size = (width as u32, height as u32);
        if let Some(size) = self.font_size {
            Self::check_font_size(size, self.size)?;
        }
        Ok(self)
    }

    pub(crate) fn check_size(width: usize, height: usize) -> Result<()> {
        const MIN_SIZE: usize = 200;
        ensure!(
            width.min(height) >= MIN_SIZE,
            "a plot of {width} × {height} pixels is too small to read; give at least {MIN_SIZE} \
             each way"
        );
        limits::at_most(
            width.max(height),
            limits::PLOT_SIZE,
            "pixels",
            "write an SVG, which scales to any size",
        )
    }

    /// Its title.
    pub fn title(&self) -> &str {
        &self.figure.title
    }

    /// What it shows, as printed under it.
    pub fn caption(&self) -> &str {
        &self.figure.caption
    }

    /// Its width and height in pixels.
    pub fn size(&self) -> (u32, u32) {
        self.size
    }

    /// The lines that it draws, if it is a line plot.
    pub fn series(&self) -> &[Series] {
        &self.series
    }

    /// Its AUCs, average precisions, calibration slopes or weights.
    pub fn statistics(&self) -> &[Statistic] {
        &self.statistics
    }

    /// What was left out or found in making it.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// A self-contained SVG document.
    pub fn svg(&self) -> String {
        svg::draw(&self.figure, self.size, self.font_size)
    }

    /// Fills a plotters drawing area, whose size takes the place of the plot's own.
    ///
    /// Any backend will do. One that draws only pixels gets text in the built-in font. An animation
    /// shows its last frame.
    ///
    /// ```
    /// use logitlab::plotters::prelude::{IntoDrawingArea, SVGBackend};
    /// use logitlab::prelude::*;
    ///
    /// let model = Lda::default().fit(&load("iris")?, "species ~ .")?;
    /// let mut svg = String::new();
    /// let page = SVGBackend::with_string(&mut svg, (1600, 500)).into_drawing_area();
    /// let (left, right) = page.split_horizontally(800);
    /// model.plot(Roc)?.draw_on(&left)?;
    /// model.plot(Confusion)?.draw_on(&right)?;
    /// page.present()?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn draw_on<B: DrawingBackend>(&self, area: &DrawingArea<B, Shift>) -> DrawResult<(), B> {
        let page = layout::Page::of(area.dim_in_pixel(), self.font_size);
        let canvas = canvas::Canvas {
            area,
            scale: page.zoom,
            pen: page.pen,
            svg: None,
        };
        layout::draw(&canvas, &self.figure, page)
    }

    /// Its pixels, row by row, as red, green, blue and alpha.
    pub fn rgba(&self) -> Result<Vec<u8>> {
        Ok(font::rasterise(&self.svg(), self.size)?.take())
    }

    /// A PNG file's bytes.
    pub fn png(&self) -> Result<Vec<u8>> {
        font::rasterise(&self.svg(), self.size)?
            .encode_png()
            .map_err(|error| Error::from_source(ErrorKind::Internal, error))
    }

    /// A vector PDF's bytes, with a point for each pixel. Its fonts are embedded and its text can be
    /// selected. An animation shows its last frame.
    pub fn pdf(&self) -> Result<Vec<u8>> {
        pdf::write(&font::typeset(&self.svg())?, self.title())
    }

    /// A picture in text cells, at most `columns` wide and about `rows` high.
    pub fn text(&self, columns: usize, rows: usize, colours: Colours) -> String {
        cells::draw(&self.figure, columns, rows, colours)
    }

    /// The bytes of a `.png`, `.svg` or `.pdf` file.
    pub(crate) fn file_bytes(&self, path: &Path) -> Result<Vec<u8>> {
        match extension(path).as_str() {
            "png" => self.png(),
            "pdf" => self.pdf(),
            "svg" => Ok(self.svg().into_bytes()),
            _ => bail!(
                "a plot is saved as .png, .svg or .pdf; give {} one of those endings",
                path.display()
            ),
        }
    }

    /// Writes a `.png`, `.svg` or `.pdf` file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_bytes(path.as_ref(), &self.file_bytes(path.as_ref())?)
    }
}

/// A kind of plot of one or more models, with its options.
///
/// ```
/// use logitlab::prelude::*;
/// let iris = load("iris")?;
/// let model = Lda::default().fit(&iris, "species ~ .")?;
/// let plot = model.plot(Boundary::default().x("petal_length").y("petal_width"))?;
/// assert!(plot.svg().contains("petal_width"));
/// # Ok::<(), logitlab::Error>(())
/// ```
///
/// A chart of your own builds a [`Figure`]:
///
/// ```
/// use logitlab::plot::{Axis, Figure, Key, Mark, Panel, Stroke};
/// use logitlab::{Control, Result, prelude::*};
///
/// struct Descent;
///
/// impl Chart for Descent {
///     fn draw_with(&self, models: &[&Model], _: Option<&Frame>, _: &Control) -> Result<Plot> {
///         let losses = models[0].trace().iter().map(|step| step.loss);
///         let line: Vec<_> = (0..).map(f64::from).zip(losses.clone()).collect();
///         let x = Axis::between("step", 0.0, line.len() as f64);
///         let y = Axis::around("loss", losses);
///         let stroke = Stroke::of_model(0);
///         let panel = Panel::new(x, y, vec![Mark::Line(line, stroke)]);
///         let figure = Figure::new("Descent", vec![panel]);
///         Ok(Plot::new(figure.key(models[0].name(), Key::Line(stroke))))
///     }
/// }
///
/// let model = Logistic::default().fit(&load("penguins")?, "sex ~ body_mass_g")?;
/// assert!(model.plot(Descent)?.svg().contains("Descent"));
/// # Ok::<(), logitlab::Error>(())
/// ```
pub trait Chart {
    /// Draws the models, on `frame` or else on the rows that they were fitted to, under a control
    /// that can stop it.
    fn draw_with(
        &self,
        models: &[&Model],
        frame: Option<&Frame>,
        control: &Control,
    ) -> Result<Plot>;

    /// Draws models that took part in a comparison. A chart that judges predictions draws the
    /// held-out ones.
    fn draw_compared(
        &self,
        models: &[&Model],
        _comparison: &Comparison,
        control: &Control,
    ) -> Result<Plot> {
        self.draw_with(models, None, control)
    }

    /// Draws the models on the rows that they were fitted to.
    fn draw(&self, models: &[&Model]) -> Result<Plot> {
        self.draw_with(models, None, &Control::default())
    }
}

impl Model {
    /// Draws this model on the rows that it was fitted to.
    pub fn plot(&self, chart: impl Chart) -> Result<Plot> {
        chart.draw(&[self])
    }
}

impl Comparison {
    /// Draws the compared models together. A chart that judges predictions, such as [`Roc`], draws
    /// the held-out ones.
    pub fn plot(&self, chart: impl Chart) -> Result<Plot> {
        chart.draw_compared(
            &self.models.iter().collect::<Vec<_>>(),
            self,
            &Control::default(),
        )
    }
}

/// The first model, once it is known that all can share a picture.
fn leader<'a>(models: &[&'a Model]) -> Result<&'a Model> {
    let Some(&first) = models.first() else {
        bail!("there is no model to draw; `fit` or `compare` first")
    };
    if let Some(other) = models
        .iter()
        .find(|model| model.classes() != first.classes())
    {
        bail!(
            "{} and {} have different classes, so they cannot share a plot; draw them one at a \
             time",
            first.name(),
            other.name()
        );
    }
    Ok(first)
}

/// The frame to draw a model on.
fn frame_for<'a>(model: &'a Model, frame: Option<&'a Frame>) -> Result<&'a Frame> {
    frame.map_or_else(|| Ok(&model.training()?.problem.frame), Ok)
}

/// `sex: ROC curves of lda and logistic`.
fn titled(what: &str, models: &[&Model]) -> String {
    format!(
        "{}: {what} of {}",
        models[0].encoding().target.label(),
        listed(models.iter().map(|model| model.name()), 4)
    )
}

/// `333 rows of df`.
fn rows_of(rows: usize, frame: &Frame) -> String {
    format!("{} of {}", counted(rows, "row"), frame.name())
}
