//! The one look. Colours are Okabe and Ito's, which colour-blind readers can tell apart, and shapes and dashes repeat
//! what the colours say.

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Colour(pub u8, pub u8, pub u8);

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
    pub fn nth(number: usize) -> Self {
        PALETTE[number % PALETTE.len()]
    }

    /// A light tint as white or as the one pastel of its hue. Among 256 colours, finer steps would change the hue.
    pub fn pastel(self) -> Self {
        let (low, high) = (
            self.0.min(self.1).min(self.2),
            self.0.max(self.1).max(self.2),
        );
        let stretch = |value: u8| 175 + (80 * u32::from(value - low) / u32::from(high - low)) as u8;
        match high - low {
            _ if low < 150 => self,
            ..16 => PAPER,
            _ => Self(stretch(self.0), stretch(self.1), stretch(self.2)),
        }
    }

    /// This colour under a wash of `other`.
    pub fn washed(self, other: Self, opacity: f64) -> Self {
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

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shape {
    Circle,
    Triangle,
    Square,
    Diamond,
    Wedge,
    Cross,
}

#[derive(Clone, Copy)]
pub(super) struct Marker {
    pub colour: Colour,
    pub shape: Shape,
    pub radius: f64,
    pub opacity: f64,
}

impl Marker {
    /// Seven colours and five shapes give 35 classes a look of their own. Marks shrink as they crowd.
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

    pub fn solid(colour: Colour, shape: Shape, radius: f64) -> Self {
        Self {
            colour,
            shape,
            radius,
            opacity: 1.0,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Stroke {
    pub colour: Colour,
    pub width: f64,
    /// Lengths on and off, in widths of the line. None for a solid one.
    pub dashes: &'static [f64],
}

impl Stroke {
    pub fn thin(colour: Colour) -> Self {
        Self {
            colour,
            width: 1.1,
            dashes: &[],
        }
    }

    /// A model's line where colour is free to tell the models apart.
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
    pub fn of_class(class: usize) -> Self {
        Self {
            width: 1.8,
            ..Self::of_model(class / PALETTE.len()).coloured(Colour::nth(class))
        }
    }

    /// A model's line where the palette belongs to the classes.
    pub fn of_boundary(number: usize) -> Self {
        const COLOURS: [Colour; 4] = [
            INK,
            Colour(170, 51, 160),
            Colour(17, 119, 51),
            Colour(153, 112, 0),
        ];
        Self::of_model(number).coloured(COLOURS[number % COLOURS.len()])
    }

    /// A simulation's true boundary: a broad pale band, on which a model's line can be seen to lie.
    pub fn of_truth() -> Self {
        Self {
            colour: Colour(240, 205, 50),
            width: 5.0,
            dashes: &[],
        }
    }

    pub fn coloured(self, colour: Colour) -> Self {
        Self { colour, ..self }
    }
}
