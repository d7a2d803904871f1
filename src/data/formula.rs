//! Expands a formula against a frame, by R's rules.

use super::Frame;
use super::flaw::Origin;
use super::kind::{Kind, kind_of};
use super::pointers::check_calls;
use super::wrapper::{Treatment, treatment};
use crate::base::{Result, bail, ensure, limits};
use crate::syntax::{Expr, Node, Op};
use polars::prelude::{PlHashMap, PlHashSet};

/// A product of atoms, by their ascending numbers.
type Product = Vec<usize>;

/// What takes the place of some inputs, by their spelling: another input, or nothing.
pub(super) type Substitutes = PlHashMap<String, Option<Expr>>;

/// The functions that say how a column is to be read.
const CONVERSIONS: [&str; 5] = ["factor", "lump", "number", "lower", "upper"];

/// What a formula's operators join: one input, or a `poly(...)` of several.
#[derive(Clone)]
pub(crate) struct Atom {
    /// Each monomial lists its inputs, a power as a repeat.
    pub monomials: Vec<Vec<usize>>,
    /// Whether it came from `poly`, whose inputs must be numbers.
    pub polynomial: bool,
}

#[derive(Clone)]
pub(crate) struct Formula {
    /// As it was written.
    pub source: Expr,
    pub target: Expr,
    /// The distinct expressions that must be read from a frame.
    pub inputs: Vec<Expr>,
    pub atoms: Vec<Atom>,
    /// Main effects first, then interactions by their order.
    pub terms: Vec<Product>,
    mentions: Mentions,
}

/// What a formula says in so many words, and not by `.`.
#[derive(Clone, Default)]
struct Mentions {
    /// The inputs, by their spelling.
    inputs: PlHashSet<String>,
    /// The columns inside one of [`CONVERSIONS`].
    converted: PlHashSet<String>,
}

impl Mentions {
    fn add(&mut self, atom: &Expr) {
        match &atom.node {
            Node::Call {
                function,
                arguments,
                ..
            } if function == "poly" => {
                for argument in arguments {
                    self.add(argument);
                }
            }
            Node::Call { function, .. } if CONVERSIONS.contains(&function.as_str()) => {
                self.converted.extend(atom.names())
            }
            _ => {}
        }
        self.inputs.insert(atom.to_string());
    }
}

/// Numbers expressions in order of first appearance.
#[derive(Default)]
struct Numbering {
    exprs: Vec<Expr>,
    numbers: PlHashMap<String, usize>,
}

impl Numbering {
    fn number(&mut self, expr: Expr) -> usize {
        *self.numbers.entry(expr.to_string()).or_insert_with(|| {
            self.exprs.push(expr);
            self.exprs.len() - 1
        })
    }
}

struct Expansion<'a> {
    frame: &'a Frame,
    /// The columns that `.` leaves out.
    reserved: Vec<String>,
    /// The columns that `.` leaves out or mends for what they hold.
    substitutes: &'a Substitutes,
    atoms: Numbering,
    mentions: Mentions,
}

fn within_limit(terms: usize) -> Result<()> {
    limits::at_most(
        terms,
        limits::TERMS,
        "terms",
        "use fewer interactions or a lower degree",
    )
}

fn distinct(mut terms: Vec<Product>) -> Result<Vec<Product>> {
    let mut seen = PlHashSet::default();
    terms.retain(|term| seen.insert(term.clone()));
    within_limit(terms.len())?;
    Ok(terms)
}

fn interact(left: &[Product], right: &[Product]) -> Result<Vec<Product>> {
    // Duplicates are removed later, so a list somewhat over the limit may still end within it.
    within_limit(left.len().saturating_mul(right.len()) / 4)?;
    let product = |a: &Product, b: &Product| {
        let mut atoms = [a.as_slice(), b].concat();
        atoms.sort_unstable();
        atoms.dedup();
        atoms
    };
    distinct(
        left.iter()
            .flat_map(|a| right.iter().map(move |b| product(a, b)))
            .collect(),
    )
}

/// `expr` with each column spelt as the frame spells it.
fn resolved(frame: &Frame, expr: &Expr) -> Result<Expr> {
    check_calls(expr)?;
    let mut copy = expr.clone();
    let mut failure = None;
    copy.walk(&mut |part| {
        if let Node::Call { options, .. } = &mut part.node {
            // A bare word after `base=` is a level, and no column.
            for (_, value) in options.iter_mut().filter(|(key, _)| key == "base") {
                if let Node::Name(level) = &value.node {
                    value.node = Node::Text(level.clone());
                }
            }
        }
        if let Node::Name(name) = &mut part.node {
            match frame.column(name) {
                Ok(column) => *name = column.name().to_string(),
                Err(error) => drop(failure.get_or_insert(error.at(&part.span))),
            }
        }
    });
    failure.map_or(Ok(copy), Err)
}

fn substituted(input: Expr, substitutes: &Substitutes) -> Option<Expr> {
    substitutes
        .get(&input.to_string())
        .cloned()
        .unwrap_or(Some(input))
}

/// The right side of a formula with substitutes for its inputs, or nothing if no term is left.
fn rewritten(expr: &Expr, substitutes: &Substitutes) -> Option<Expr> {
    let (first, rest) = match &expr.node {
        Node::Chain(first, rest) => (first, rest),
        Node::Call {
            function,
            arguments,
            options,
        } if function == "poly" => {
            let arguments: Vec<Expr> = arguments
                .iter()
                .filter_map(|input| rewritten(input, substitutes))
                .collect();
            let has_input = arguments
                .iter()
                .any(|argument| argument.as_number().is_none());
            let node = Node::Call {
                function: function.clone(),
                arguments,
                options: options.clone(),
            };
            return has_input.then_some(Expr { node, span: 0..0 });
        }
        _ => return substituted(expr.clone(), substitutes),
    };
    let mut kept: Vec<(Op, Expr)> = Vec::new();
    for (op, operand) in
        std::iter::once((Op::Add, &**first)).chain(rest.iter().map(|(op, operand)| (*op, operand)))
    {
        match rewritten(operand, substitutes) {
            None if rest[0].0 == Op::Colon => return None,
            // There may be nothing left to subtract from, or only one term to cross.
            Some(_) if matches!(op, Op::Subtract | Op::Power) && kept.is_empty() => {}
            Some(_)
                if op == Op::Power
                    && matches!(kept[0].1.node, Node::Name(_) | Node::Call { .. }) => {}
            operand => kept.extend(operand.map(|operand| (op, operand))),
        }
    }
    let mut kept = kept.into_iter();
    let (_, first) = kept.next()?;
    let rest: Vec<(Op, Expr)> = kept.collect();
    Some(if rest.is_empty() {
        first
    } else {
        Expr {
            node: Node::Chain(Box::new(first), rest),
            span: 0..0,
        }
    })
}

impl Expansion<'_> {
    /// Whether an atom's values are plain numbers, and so no groups to nest in.
    fn is_number(&self, atom: usize) -> bool {
        let values = self.frame.head(1).compute(&self.atoms.exprs[atom]);
        values.is_ok_and(|values| kind_of(values.dtype()) == Kind::Number)
    }

    /// R's `outer / inner`: the outer terms, and each inner one within all of their inputs.
    fn nest(&self, outer: Vec<Product>, inner: &[Product], whole: &Expr) -> Result<Vec<Product>> {
        let groups = outer.concat();
        // Between numbers, whoever writes `/` nearly always means a ratio.
        ensure!(
            !groups.iter().chain(inner.iter().flatten()).all(|&atom| self.is_number(atom)),
            at whole.span,
            "in a formula `/` nests terms in categories and does not divide; for a ratio write \
             `I({whole})`, or to nest, put `factor` around the groups"
        );
        let within = interact(&[groups], inner)?;
        distinct([outer, within].concat())
    }

    fn expand(&mut self, expr: &Expr) -> Result<Vec<Product>> {
        const NO_INTERCEPT: &str = "every model has an intercept; remove this from the formula";
        match &expr.node {
            Node::Name(_) | Node::Call { .. } => {
                let atom = resolved(self.frame, expr)?;
                self.mentions.add(&atom);
                Ok(vec![vec![self.atoms.number(atom)]])
            }
            Node::Dot => {
                let mut columns = self.frame.columns();
                columns.retain(|name| !self.reserved.iter().any(|reserved| reserved == name));
                let columns = columns.into_iter().map(|name| Expr {
                    span: expr.span.clone(),
                    ..Expr::name(name)
                });
                let usable = columns.filter_map(|column| substituted(column, self.substitutes));
                Ok(usable.map(|input| vec![self.atoms.number(input)]).collect())
            }
            Node::Number(1.0) => Ok(Vec::new()),
            _ if matches!(expr.as_number(), Some(0.0 | -1.0)) => {
                bail!(at expr.span, "{NO_INTERCEPT}")
            }
            Node::Chain(base, rest) if rest[0].0 == Op::Power => {
                let terms = self.expand(base)?;
                let exponent = rest[0].1.as_number();
                let has_terms =
                    terms.len() > 1 || !matches!(base.node, Node::Name(_) | Node::Call { .. });
                let Some(order) =
                    exponent.filter(|order| has_terms && *order >= 1.0 && order.fract() == 0.0)
                else {
                    bail!(
                        at expr.span,
                        "in a formula `^` crosses terms and is no power; write `I({expr})`"
                    );
                };
                (1..(order as usize).min(terms.len()))
                    .try_fold(terms.clone(), |crossed, _| interact(&crossed, &terms))
            }
            Node::Chain(first, rest)
                if rest.iter().all(|(op, _)| {
                    matches!(
                        op,
                        Op::Add | Op::Subtract | Op::Multiply | Op::Divide | Op::Colon
                    )
                }) =>
            {
                let mut terms = self.expand(first)?;
                for (op, operand) in rest {
                    ensure!(
                        *op != Op::Subtract || operand.as_number() != Some(1.0),
                        at operand.span,
                        "{NO_INTERCEPT}"
                    );
                    ensure!(
                        *op != Op::Divide || first.as_number().or(operand.as_number()).is_none(),
                        at expr.span,
                        "`{expr}` is not a term of a formula; for its value, write `I({expr})`"
                    );
                    let right = self.expand(operand)?;
                    match op {
                        Op::Add => terms.extend(right),
                        Op::Subtract => {
                            let unwanted: PlHashSet<Product> = right.into_iter().collect();
                            terms.retain(|term| !unwanted.contains(term));
                        }
                        Op::Divide => terms = self.nest(terms, &right, expr)?,
                        Op::Colon => terms = interact(&terms, &right)?,
                        _ => {
                            terms = distinct(
                                [terms.clone(), right.clone(), interact(&terms, &right)?].concat(),
                            )?
                        }
                    }
                    within_limit(terms.len() / 4)?;
                }
                distinct(terms)
            }
            Node::Text(name) => {
                bail!(
                    at expr.span,
                    "a column's name takes backticks, not quotes: {}",
                    Expr::name(name)
                )
            }
            _ => {
                bail!(
                    at expr.span,
                    "`{expr}` is not a term of a formula; for its value, write `I({expr})`"
                )
            }
        }
    }
}

/// All monomials of degree 1 to `degree`, lowest degree first.
fn monomials(inputs: &[usize], degree: usize) -> Result<Vec<Vec<usize>>> {
    let count =
        (1..=inputs.len()).fold(1.0, |count, i| count * (degree + i) as f64 / i as f64) - 1.0;
    within_limit(count as usize)?;
    let mut all: Vec<Vec<usize>> = Vec::new();
    let mut highest: Vec<Vec<usize>> = vec![Vec::new()];
    for _ in 0..degree {
        let raise = |places: &Vec<usize>| {
            (places.last().copied().unwrap_or(0)..inputs.len())
                .map(|next| [&places[..], &[next]].concat())
                .collect::<Vec<_>>()
        };
        highest = highest.iter().flat_map(raise).collect();
        all.extend(highest.iter().map(|places| {
            places
                .iter()
                .map(|&place| inputs[place])
                .collect::<Vec<_>>()
        }));
    }
    Ok(all)
}

fn atom(expr: Expr, inputs: &mut Numbering) -> Result<Atom> {
    const MAX_DEGREE: f64 = 30.0;
    let (mut arguments, options) = match &expr.node {
        Node::Call {
            function,
            arguments,
            options,
        } if function == "poly" => (arguments.as_slice(), options),
        _ => {
            return Ok(Atom {
                monomials: vec![vec![inputs.number(expr)]],
                polynomial: false,
            });
        }
    };
    let degree = match (options.as_slice(), arguments.split_last()) {
        ([(key, degree)], _) if key == "degree" => degree.as_number(),
        ([], Some((last, rest))) if last.as_number().is_some() => {
            arguments = rest;
            last.as_number()
        }
        ([], _) => Some(2.0),
        _ => None,
    };
    let Some(degree) = degree.filter(|degree| {
        !arguments.is_empty() && (1.0..=MAX_DEGREE).contains(degree) && degree.fract() == 0.0
    }) else {
        bail!(
            at expr.span,
            "write it as `poly(a, b, degree=2)`, with a whole degree from 1 to the limit of \
             {MAX_DEGREE}"
        );
    };
    for argument in arguments {
        ensure!(
            !matches!(treatment(argument)?, Some(Treatment::Spline { .. } | Treatment::Offset)),
            at argument.span,
            "`{argument}` cannot be inside `poly`; add it as a term of its own"
        );
    }
    let numbers: Vec<usize> = arguments
        .iter()
        .map(|argument| inputs.number(argument.clone()))
        .collect();
    Ok(Atom {
        monomials: monomials(&numbers, degree as usize).map_err(|error| error.at(&expr.span))?,
        polynomial: true,
    })
}

impl Formula {
    /// `reserved` names columns, such as weights, that `.` leaves out as it does the target.
    pub(super) fn expand(
        source: &Expr,
        frame: &Frame,
        reserved: &[&str],
        substitutes: &Substitutes,
    ) -> Result<Self> {
        let Some((left, right)) = source.as_formula() else {
            bail!(
                at source.span,
                "expected a formula: the target, `~`, then the inputs, as in `{source} ~ .`"
            );
        };
        let target = resolved(frame, left)?;
        ensure!(
            !matches!(
                treatment(&target)?,
                Some(Treatment::Scale | Treatment::Spline { .. } | Treatment::Offset)
            ),
            at left.span,
            "`{target}` is a quantity and not a class; it belongs on the right of `~`"
        );
        let mut left_out = target.names();
        ensure!(
            !left_out.is_empty(),
            at left.span,
            "the left of `~` must name the column to predict"
        );
        for name in reserved {
            left_out.push(frame.column(name)?.name().to_string());
        }
        let mut expansion = Expansion {
            frame,
            reserved: left_out,
            substitutes,
            atoms: Numbering::default(),
            mentions: Mentions::default(),
        };
        let mut terms = expansion
            .expand(right)
            .map_err(|error| error.at(&right.span))?;
        terms.sort_by_key(Vec::len);

        for &atom in terms.iter().filter(|term| term.len() > 1).flatten() {
            let expr = &expansion.atoms.exprs[atom];
            ensure!(
                !matches!(treatment(expr)?, Some(Treatment::Offset)),
                at expr.span,
                "`{expr}` has no weight to vary, so it cannot interact; add it with `+`"
            );
        }

        // An atom that was only subtracted is never read, so its missing values cost no rows.
        let used: PlHashSet<usize> = terms.iter().flatten().copied().collect();
        let mut inputs = Numbering::default();
        let mut atoms = Vec::new();
        for (number, expr) in expansion.atoms.exprs.into_iter().enumerate() {
            ensure!(
                !used.contains(&number) || expr != target,
                at expr.span,
                "`{expr}` is the target, so it cannot be an input too; remove it"
            );
            atoms.push(if used.contains(&number) {
                atom(expr, &mut inputs)?
            } else {
                Atom {
                    monomials: Vec::new(),
                    polynomial: false,
                }
            });
        }
        Ok(Self {
            source: source.clone(),
            target,
            inputs: inputs.exprs,
            atoms,
            terms,
            mentions: expansion.mentions,
        })
    }

    pub(super) fn origin(&self, input: &Expr) -> Origin {
        if self.mentions.inputs.contains(&input.to_string()) {
            Origin::Named
        } else {
            Origin::Dot
        }
    }

    /// Whether the formula says how to read this column, as `factor(x)` does.
    pub(super) fn converts(&self, column: &str) -> bool {
        self.mentions.converted.contains(column)
    }

    /// The formula as it would be written with substitutes for inputs that it names. With none
    /// left, it takes `.`.
    pub(super) fn mended(&self, frame: &Frame, substitutes: &Substitutes) -> Result<String> {
        let right = self
            .source
            .as_formula()
            .map(|(_, right)| resolved(frame, right))
            .transpose()?;
        let right = right.and_then(|right| rewritten(&right, substitutes));
        Ok(format!(
            "{} ~ {}",
            self.target,
            right.map_or_else(|| ".".to_owned(), |right| right.to_string())
        ))
    }
}
