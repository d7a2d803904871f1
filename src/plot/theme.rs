//! The one look. Colours are Okabe and Ito's, which colour-blind readers can tell apart, and shapes
//! and dashes repeat what the colours say.

/// The sizes of all text, in the layout's units. The room that text takes follows from them.
pub(super) mod text_size {
    /// A figure's title.
    pub const TITLE: f64 = 16.0;
    /// The titles of panels and the labels of axes.
    pub const LABEL: f64 = 13.0;
    /// The names in a legend.
    pub const LEGEND: f64 = 12.0;
    /// Ticks, captions and labels among the data.
    pub const SMALL: f64 = 11.5;
}

/// Red, green and blue.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Colour(pub u8, pub u8, pub u8);

pub(super) const PAPER: Colour = Colour(255, 255, 255);
pub(super) const INK: Colour = Colour(30, 33, 38);
pub(super) const GREY: Colour = Colour(104, 110, 118);
pub(super) const FAINT: Colour = Colour(232, 234, 237);

const PALETTE: [Colour; 7] = [
    Colour(0, 114, 178),
    Colour(213, 94, 0),
    Colour(0, 158, 115),
    Colour(204, 121, 167),
    Colour(230, 159, 0),
    Colour(86, 180, 233),
    Colour(90, 90, 90),
];

impl Colour {
    /// A colour of the palette, which repeats after seven.
    pub fn nth(number: usize) -> Self {
        PALETTE[number % PALETTE.len()]
    }

    /// Rounds a light tint to white or to the one pastel of its hue. Among a terminal's 256
    /// colours, finer steps would change the hue.
    pub(super) fn pastel(self) -> Self {
        /// With a channel darker than this, a colour is no tint.
        const MIN_TINT: u8 = 150;
        /// Channels nearer together than this look white.
        const MIN_CHROMA: u8 = 16;
        let low = self.0.min(self.1).min(self.2);
        let high = self.0.max(self.1).max(self.2);
        let stretch = |value: u8| 175 + (80 * u32::from(value - low) / u32::from(high - low)) as u8;
        match high - low {
            _ if low < MIN_TINT => self,
            ..MIN_CHROMA => PAPER,
            _ => Self(stretch(self.0), stretch(self.1), stretch(self.2)),
        }
    }

    /// This colour under a wash of `other`.
    pub(super) fn washed(self, other: Self, opacity: f64) -> Self {
        let mix = |a: u8, b: u8| {
            (f64::from(a) + opacity.min(1.0) * (f64::from(b) - f64::from(a))).round() as u8
        };
        Self(
            mix(self.0, other.0),
            mix(self.1, other.1),
            mix(self.2, other.2),
        )
    }
}

/// The outline of a [`Marker`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// ●
    Circle,
    /// ▲
    Triangle,
    /// ■
    Square,
    /// ◆
    Diamond,
    /// ▼
    Wedge,
    /// ╋
    Cross,
}

/// How points are drawn.
#[derive(Clone, Copy, Debug)]
pub struct Marker {
    pub(super) colour: Colour,
    pub(super) shape: Shape,
    pub(super) radius: f64,
    pub(super) opacity: f64,
}

impl Marker {
    /// Seven colours and five shapes give 35 classes a look of their own. The marker shrinks as the
    /// number of `points` grows.
    pub fn of_class(class: usize, points: usize) -> Self {
        let shape = [
            Shape::Circle,
            Shape::Triangle,
            Shape::Square,
            Shape::Diamond,
            Shape::Wedge,
        ][class % 5];
        let (radius, opacity) = match points {
            ..30 => (5.5, 0.9),
            30..700 => (3.2, 0.75),
            _ => (2.2, 0.6),
        };
        Self {
            colour: Colour::nth(class),
            shape,
            radius,
            opacity,
        }
    }

    /// The opaque marker of a model or a class in a plot of few points.
    pub(super) fn nth(number: usize, radius: f64) -> Self {
        Self {
            radius,
            opacity: 1.0,
            ..Self::of_class(number, 0)
        }
    }

    /// An opaque marker. Its radius is in pixels at the usual size of 800 × 500.
    pub fn solid(colour: Colour, shape: Shape, radius: f64) -> Self {
        Self {
            colour,
            shape,
            radius,
            opacity: 1.0,
        }
    }
}

/// How a line is drawn.
#[derive(Clone, Copy, Debug)]
pub struct Stroke {
    pub(super) colour: Colour,
    pub(super) width: f64,
    /// Lengths on and off, in widths of the line. None for a solid one.
    pub(super) dashes: &'static [f64],
}

impl Stroke {
    /// An unbroken line. Its width is in pixels at the usual size of 800 × 500.
    pub fn solid(colour: Colour, width: f64) -> Self {
        Self {
            colour,
            width,
            dashes: &[],
        }
    }

    /// A guide, such as a grid line.
    pub(super) fn thin(colour: Colour) -> Self {
        Self::solid(colour, 1.1)
    }

    /// The colour and dashes that tell the model of this number from the others.
    pub fn of_model(number: usize) -> Self {
        const DASHES: [&[f64]; 5] = [
            &[],
            &[3.5, 2.0],
            &[1.0, 1.5],
            &[5.0, 1.5, 1.0, 1.5],
            &[8.0, 2.5],
        ];
        Self {
            colour: Colour::nth(number),
            width: 2.2,
            dashes: DASHES[number % DASHES.len()],
        }
    }

    /// A class's line: its colour, with dashes once the colours have run out.
    pub(super) fn of_class(class: usize) -> Self {
        Self {
            width: 1.8,
            ..Self::of_model(class / PALETTE.len()).coloured(Colour::nth(class))
        }
    }

    /// A model's line where the palette belongs to the classes.
    pub(super) fn of_boundary(number: usize) -> Self {
        const COLOURS: [Colour; 4] = [
            INK,
            Colour(170, 51, 160),
            Colour(17, 119, 51),
            Colour(153, 112, 0),
        ];
        Self::of_model(number).coloured(COLOURS[number % COLOURS.len()])
    }

    /// A simulation's true boundary: a broad pale band, on which a model's line can be seen to lie.
    pub(super) fn of_truth() -> Self {
        Self::solid(Colour(240, 205, 50), 5.0)
    }

    pub(super) fn with_width(self, width: f64) -> Self {
        Self { width, ..self }
    }

    pub(super) fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }
}
