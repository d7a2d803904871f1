//! Numbers and lists as people read them, and suggestions for misspelt names.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// `1234567` as `1,234,567`.
pub fn count(value: usize) -> String {
    let digits = value.to_string();
    let mut text = String::new();
    for (place, digit) in digits.chars().enumerate() {
        if place > 0 && (digits.len() - place).is_multiple_of(3) {
            text.push(',');
        }
        text.push(digit);
    }
    text
}

/// `1 row`, `2 rows`, `3 classes`.
pub fn counted(value: usize, noun: &str) -> String {
    let ending = match value {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(value))
}

/// A number to `digits` significant digits, with an exponent only when it is very large or small.
pub fn significant(value: f64, digits: usize) -> String {
    if value == 0.0 || !value.is_finite() {
        return if value == 0.0 {
            "0".into()
        } else {
            value.to_string()
        };
    }
    let scientific = format!("{value:.*e}", digits - 1);
    let magnitude: i32 = scientific
        .rsplit('e')
        .next()
        .and_then(|power| power.parse().ok())
        .unwrap_or(0);
    if (-4..7).contains(&magnitude) {
        format!(
            "{value:.*}",
            (digits as i32 - 1 - magnitude).max(0) as usize
        )
    } else {
        scientific
    }
}

/// Like [`significant`], without trailing zeros.
pub fn brief(value: f64, digits: usize) -> String {
    let text = significant(value, digits);
    let (mantissa, exponent) = text.split_at(text.find('e').unwrap_or(text.len()));
    let mantissa = if mantissa.contains('.') {
        mantissa.trim_end_matches('0').trim_end_matches('.')
    } else {
        mantissa
    };
    format!("{mantissa}{exponent}")
}

/// `a, b and c`; past `most` items, `a, b and 7 more`.
pub fn listed<T: AsRef<str>>(items: impl IntoIterator<Item = T>, most: usize) -> String {
    joined(items, most, "and")
}

/// `a, b or c`.
pub fn alternatives<T: AsRef<str>>(items: impl IntoIterator<Item = T>) -> String {
    joined(items, usize::MAX, "or")
}

fn joined<T: AsRef<str>>(
    items: impl IntoIterator<Item = T>,
    most: usize,
    conjunction: &str,
) -> String {
    let mut items: Vec<String> = items
        .into_iter()
        .map(|item| item.as_ref().to_owned())
        .collect();
    if items.len() > most.saturating_add(1) {
        let more = format!("{} more", count(items.len() - most));
        items.truncate(most);
        items.push(more);
    }
    match items.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} {conjunction} {last}", rest.join(", ")),
        None => "none".into(),
    }
}

/// The candidate that `wrong` most likely misspells or abbreviates.
pub fn nearest<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    /// Edit distance takes quadratic time, so only this many characters are compared.
    const MAX_COMPARED: usize = 64;
    let wrong: String = wrong.to_lowercase().chars().take(MAX_COMPARED).collect();
    let allowed = wrong.chars().count().div_ceil(3);
    let distances = candidates.into_iter().filter_map(|candidate| {
        let lower: String = candidate
            .to_lowercase()
            .chars()
            .take(MAX_COMPARED)
            .collect();
        let distance = strsim::osa_distance(&wrong, &lower);
        let close = distance <= allowed && distance < wrong.len().max(lower.len());
        (close || wrong.len() >= 3 && lower.starts_with(&wrong)).then_some((distance, candidate))
    });
    distances
        .min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

/// The remedy for an unknown name: the nearest candidate, or else the choices.
pub fn suggestion<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    match nearest(wrong, candidates.iter().copied()) {
        Some(near) => format!("did you mean `{near}`?"),
        None if candidates.is_empty() => "there are none".into(),
        None => format!("the choices are {}", listed(candidates, 16)),
    }
}

/// Users' text on one line, with every character that could steer a terminal or break XML written
/// as an escape.
pub fn printable(text: &str) -> String {
    let steers = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
            || matches!(c, '\u{FFFE}' | '\u{FFFF}')
    };
    let mut safe = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) {
            safe.extend(c.escape_default())
        } else {
            safe.push(c)
        }
    }
    safe
}

/// `text` cut to `width` terminal cells, ending in `…` if anything was lost.
pub fn shortened(text: &str, width: usize) -> String {
    if text.width() <= width {
        return text.to_owned();
    }
    let mut used = 1;
    let fits = |c: &char| {
        used += c.width().unwrap_or(0);
        used <= width
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// Breaks `text` at spaces into lines for which `fits` holds, where single words allow.
pub fn wrapped(text: &str, fits: impl Fn(&str) -> bool) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in text.split(' ') {
        match lines.last_mut() {
            Some(line) if fits(&format!("{line} {word}")) => *line = format!("{line} {word}"),
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_well() {
        assert_eq!(count(1_234_567), "1,234,567");
        assert_eq!(
            [
                significant(0.99996, 4),
                significant(-12.3456, 4),
                significant(3.0331e-6, 4)
            ],
            ["1.000", "-12.35", "3.033e-6"]
        );
        assert_eq!(
            [brief(1500.0, 3), brief(0.25, 4), brief(1e-9, 3)],
            ["1500", "0.25", "1e-9"]
        );
    }

    #[test]
    fn only_near_names_are_suggested() {
        assert_eq!(nearest("hieght", ["weight", "height"]), Some("height"));
        assert_eq!(nearest("z", ["x", "y"]), None);
    }
}
