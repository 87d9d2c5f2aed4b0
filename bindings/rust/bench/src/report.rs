//! Prints measurements. Figures over several captures are geometric means of ratios to Ion.

use phial_bench::cost::Cost;

use crate::Options;
use crate::contender::Contender;
use crate::measure::{ION, Loss, Measurement, SCAN, Times};
use crate::sample::SIZES;

const WORST_FUNCTIONS: usize = 5;

fn sum(times: Times) -> f64 {
    times.iter().sum()
}

fn geometric_mean(ratios: impl Iterator<Item = f64>) -> f64 {
    // A size class that a capture lacks gives 0/0.
    let logs: Vec<f64> = ratios.filter(|ratio| !ratio.is_nan()).map(f64::ln).collect();
    (logs.iter().sum::<f64>() / logs.len() as f64).exp()
}

fn cost_ratio(capture: &Measurement, contender: usize) -> f64 {
    capture.scores[contender].cost.total() as f64 / capture.scores[ION].cost.total() as f64
}

/// A ratio that was not measured is left out.
fn cell(ratio: f64, unit: &str) -> String {
    if ratio.is_nan() { "-".into() } else { format!("{ratio:.2}{unit}") }
}

fn row(label: &str, cells: impl IntoIterator<Item = impl ToString>) {
    let cells = cells.into_iter().map(|cell| format!("{:>11}", cell.to_string()));
    println!("  {label:<18}{}", cells.collect::<String>());
}

pub fn print_capture(capture: &Measurement, options: &Options) {
    let num_insts: usize = capture.num_insts.iter().sum();
    println!("{}: {} functions, {num_insts} instructions", capture.name, capture.num_functions);
    row("", ["ns/inst", "of Ion", "cost"].into_iter().chain(Cost::PARTS));
    let time_cell = |times| match options.rounds {
        0 => "-".into(),
        _ => format!("{:.0}", sum(times) / num_insts as f64),
    };
    for (index, (contender, score)) in options.contenders.iter().zip(&capture.scores).enumerate() {
        let cells = [
            time_cell(score.times),
            format!("{:.3}", cost_ratio(capture, index)),
            score.cost.total().to_string(),
        ];
        row(contender.name(), cells.into_iter().chain(score.cost.parts().map(|it| it.to_string())));
        if index == SCAN {
            row("scan + adapter", [time_cell(capture.adapted_times)]);
        }
    }
    println!();
}

/// The speed over Ion's: in all, at worst, and for each size class.
fn speeds(captures: &[Measurement], times: impl Fn(&Measurement) -> Times) -> Vec<f64> {
    let overall = || captures.iter().map(|it| sum(it.scores[ION].times) / sum(times(it)));
    let in_class = |class: usize| {
        geometric_mean(captures.iter().map(|it| it.scores[ION].times[class] / times(it)[class]))
    };
    let mut speeds = vec![geometric_mean(overall()), overall().fold(f64::NAN, f64::min)];
    speeds.extend((0..SIZES.len()).map(in_class));
    speeds
}

/// The functions whose loss to Ion is the largest share of their capture's cost.
fn print_worst_functions(captures: &[Measurement]) {
    let share = |&(capture, loss): &(&Measurement, &Loss)| {
        (loss.scan - loss.ion) as f64 / capture.scores[ION].cost.total() as f64
    };
    let mut losses: Vec<_> =
        captures.iter().flat_map(|it| it.losses.iter().map(move |loss| (it, loss))).collect();
    losses.sort_by(|a, b| share(b).total_cmp(&share(a)));
    println!("scan costs more than Ion on {} functions. The worst:", losses.len());
    row("", ["function", "insts", "Ion", "scan", "of Ion", "of module"]);
    for entry @ (capture, loss) in losses.iter().take(WORST_FUNCTIONS) {
        let counts = [loss.function as u64, loss.num_insts as u64, loss.ion, loss.scan];
        let ratios =
            [cell(loss.scan as f64 / loss.ion as f64, ""), cell(100.0 * share(entry), "%")];
        row(&capture.name, counts.map(|count| count.to_string()).into_iter().chain(ratios));
    }
    println!();
}

pub fn print_summary(captures: &[Measurement], options: &Options) {
    let costs = |contender| captures.iter().map(move |it| cost_ratio(it, contender));
    let speed_cells = |speeds: Vec<f64>| speeds.into_iter().map(|speed| cell(speed, "x"));
    let [_, (_, medium), (_, huge)] = SIZES;
    print_worst_functions(captures);
    println!("Against Ion (small: under {medium} instructions; huge: {huge} or more)");
    row(
        "",
        ["speed", "worst"].into_iter().chain(SIZES.map(|(name, _)| name)).chain(["cost", "worst"]),
    );
    for (index, contender) in options.contenders.iter().enumerate().skip(SCAN) {
        let cost = [geometric_mean(costs(index)), costs(index).fold(f64::NAN, f64::max)];
        let cells = speed_cells(speeds(captures, |it| it.scores[index].times));
        row(contender.name(), cells.chain(cost.map(|cost| cell(cost, ""))));
        if index == SCAN {
            row("scan + adapter", speed_cells(speeds(captures, |it| it.adapted_times)));
        }
    }

    let functions: usize = captures.iter().map(|it| it.num_functions).sum();
    let failures: usize = captures.iter().map(|it| it.failures).sum();
    let checked = options.contenders.iter().filter(|it| options.checked.contains(it));
    let checked: Vec<_> = checked.copied().map(Contender::name).collect();
    let checked = if checked.is_empty() { "nothing".into() } else { checked.join(", ") };
    println!("{functions} functions, {failures} failures; regalloc2's checker ran on {checked}");

    let cost = format!("cost {:.2} of Ion", geometric_mean(costs(SCAN)));
    match options.rounds {
        0 => println!("{cost}"),
        _ => println!("speed {:.1}x Ion, {cost}", speeds(captures, |it| it.scores[SCAN].times)[0]),
    }
}
