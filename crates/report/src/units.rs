//! Numbers as people read them.

use shader_bench_record::{Change, Series};

/// A multiple of a base unit, chosen once so that related values can share it.
#[derive(Clone, Copy)]
pub struct Unit {
    pub name: &'static str,
    size: f64,
    digits: usize,
}

impl Unit {
    pub fn of_time(ns: f64) -> Self {
        Self::fitting(ns, &["ns", "µs", "ms", "s"], 1e3, 4)
    }

    pub fn of_bytes(bytes: f64) -> Self {
        let unit = Self::fitting(bytes, &["B", "KiB", "MiB", "GiB", "TiB"], 1024.0, 2);
        Self { digits: if unit.size == 1.0 { 1 } else { unit.digits }, ..unit }
    }

    fn fitting(value: f64, names: &[&'static str], step: f64, digits: usize) -> Self {
        let size = |power: usize| step.powi(power as i32);
        let power = (0..names.len()).rfind(|&power| value >= size(power)).unwrap_or(0);
        Self { name: names[power], size: size(power), digits }
    }

    pub fn number(self, value: f64) -> String {
        significant(value / self.size, self.digits)
    }

    pub fn show(self, value: f64) -> String {
        format!("{} {}", self.number(value), self.name)
    }
}

/// A leading zero counts as a digit, which keeps a column's width fixed.
fn significant(value: f64, digits: usize) -> String {
    if value.abs() >= 1e6 {
        return format!("{value:.0e}");
    }
    let mut roundings = (1..digits).rev().map(|decimals| format!("{value:.decimals$}"));
    let fits = |text: &String| text.bytes().filter(u8::is_ascii_digit).count() <= digits;
    roundings.find(fits).unwrap_or_else(|| format!("{value:.0}"))
}

pub fn time(ns: f64) -> String {
    Unit::of_time(ns).show(ns)
}

/// p10 to p90, in the median's unit and without its name.
pub fn spread(series: &Series) -> String {
    let unit = Unit::of_time(series.median);
    format!("{}–{}", unit.number(series.p10), unit.number(series.p90))
}

pub fn bytes(bytes: u64) -> String {
    Unit::of_bytes(bytes as f64).show(bytes as f64)
}

pub fn element_rate(per_second: f64) -> String {
    let names = ["elem/s", "kelem/s", "Melem/s", "Gelem/s", "Telem/s"];
    Unit::fitting(per_second, &names, 1e3, 3).show(per_second)
}

pub fn pixel_rate(per_second: f64) -> String {
    let names = ["px/s", "kpx/s", "Mpx/s", "Gpx/s", "Tpx/s"];
    Unit::fitting(per_second, &names, 1e3, 3).show(per_second)
}

pub fn bandwidth(bytes_per_second: f64) -> String {
    let digits = if bytes_per_second < 1e9 { 4 } else { 3 };
    format!("{} GB/s", significant(bytes_per_second / 1e9, digits))
}

fn signed_points(fraction: f64) -> String {
    let points = (fraction.abs() * 100.0).min(f64::MAX);
    let sign = match fraction < 0.0 {
        _ if points < 0.005 => "",
        true => "-",
        false => "+",
    };
    format!("{sign}{}", significant(points, 3))
}

pub fn percent(fraction: f64) -> String {
    format!("{}%", signed_points(fraction))
}

/// A threshold or a limit, as the user would have typed it.
pub fn setting(fraction: f64) -> String {
    let points = (fraction * 1e8).round() / 1e6;
    if points.abs() < 1e6 { format!("{points}%") } else { percent(fraction) }
}

/// Bounds that lie more than a hundredfold apart say only on which side of zero they are.
pub fn interval(change: &Change) -> String {
    let [low, high] = [change.low, change.high].map(signed_points);
    match 1.0 + change.high > 100.0 * (1.0 + change.low) {
        true if change.low > 0.0 => format!("[{low} or more]"),
        true if change.high < 0.0 => format!("[{high} or less]"),
        true => "[too wide]".into(),
        false => format!("[{low}, {high}]"),
    }
}

pub fn change(change: &Change) -> String {
    format!("{} {}", percent(change.estimate), interval(change))
}

/// A count, exact up to five digits.
pub fn amount(count: u64) -> String {
    let unit = Unit::fitting(count as f64, &["", "k", "M", "G", "T"], 1e3, 3);
    if count < 100_000 { count.to_string() } else { unit.number(count as f64) + unit.name }
}

/// `8`, `2.5`, `32`.
pub fn factor(ratio: f64) -> String {
    let text = significant(ratio, 2);
    text.strip_suffix(".0").unwrap_or(&text).to_owned()
}

/// `1 case`, `2 cases`.
pub fn count(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// Enough of a hash or a commit to tell it from another.
pub fn short_hash(hash: &str) -> String {
    hash.chars().take(12).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_up_to_a_power_of_ten_adds_no_digit() {
        assert_eq!(time(99_996.0), "100.0 µs");
        assert_eq!(percent(0.099_999), "+10.0%");
    }

    #[test]
    fn bytes_are_whole_and_their_multiples_are_binary() {
        assert_eq!([0, 4, 1536, 512 << 20].map(bytes), ["0 B", "4 B", "1.5 KiB", "512 MiB"]);
    }

    #[test]
    fn a_limit_reads_as_it_was_typed() {
        assert_eq!([0.07, 0.0025, 0.0].map(setting), ["7%", "0.25%", "0%"]);
    }

    #[test]
    fn zero_has_no_sign_and_a_boundless_interval_no_digits() {
        assert_eq!([-4e-5, 4e-5, -6e-5].map(percent), ["0.00%", "0.00%", "-0.01%"]);
        let shown = |low, high| interval(&Change { estimate: 0.0, low, high });
        assert_eq!(shown(-1.0, 2e80), "[too wide]");
        assert_eq!(shown(0.5, 2e80), "[+50.0 or more]");
        assert_eq!(shown(-1.0, -0.3), "[-30.0 or less]");
        assert_eq!(shown(99.0, 199.0), "[+9900, +19900]");
    }

    #[test]
    fn the_largest_bound_stays_short() {
        assert_eq!(percent(f64::MAX), "+2e308%");
    }
}
