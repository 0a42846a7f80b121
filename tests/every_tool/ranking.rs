//! The tables that are printed.

use std::cmp::Reverse;
use std::process::ExitCode;

use bardo_tools::{ToolDef, Write};

use crate::crowd::Size::{self, Tenfold, Usual};
use crate::door::Door;
use crate::lane::{Case, Cost, Sample};

const COLD: Case = Case::Cold(Door::Registry);
const INTERFACES: [(Door, &str); 3] =
    [(Door::A2a, "A2A"), (Door::Mcp, "MCP"), (Door::Cli, "The CLI")];
const SLOWEST: usize = 15;

pub(crate) fn print(tools: &[&'static ToolDef], samples: &[Sample]) -> ExitCode {
    let mut rows: Vec<_> = tools.iter().map(|tool| Row::of(tool, samples)).collect();
    let worst = |row: &Row<'_>, of: fn(Cost) -> u128| {
        Reverse([Usual, Tenfold].map(|size| row.cost(size, COLD).map(of)).into_iter().max())
    };
    rows.sort_by_key(|row| worst(row, |cost| cost.time.as_micros()));
    table("The slowest", &rows[..SLOWEST.min(rows.len())]);
    rows.sort_by_key(|row| worst(row, |cost| cost.round_trips as u128));
    table("All, by round trips", &rows);
    medians(&rows);

    println!("\nNot measured");
    for Sample { tool, size, case, cost } in samples {
        if let Err(reason) = cost {
            println!("  {tool}, {size:?}, {case:?}: {reason:.200}");
        }
    }

    println!("\nMore round trips with more to read");
    let mut code = ExitCode::SUCCESS;
    for row in &rows {
        for (cause, few, many) in row.growth() {
            let fails = row.tool.write == Write::No && many >= 2 * few.max(1);
            let verdict = if fails { "  GROWS" } else { "" };
            println!("  {}: from {few} to {many} with {cause}{verdict}", row.tool.name);
            code = if fails { ExitCode::FAILURE } else { code };
        }
    }
    code
}

/// All the samples of one tool.
struct Row<'a> {
    tool: &'static ToolDef,
    samples: Vec<&'a Sample>,
}

impl<'a> Row<'a> {
    fn of(tool: &'static ToolDef, samples: &'a [Sample]) -> Self {
        Self { tool, samples: samples.iter().filter(|sample| sample.tool == tool.name).collect() }
    }

    fn cost(&self, size: Size, case: Case) -> Option<Cost> {
        let sample = self.samples.iter().find(|it| (it.size, it.case) == (size, case))?;
        sample.cost.as_ref().ok().copied()
    }

    fn trips(&self, size: Size, case: Case) -> Option<f64> {
        Some(self.cost(size, case)?.round_trips as f64)
    }

    fn millis(&self, size: Size, door: Door) -> Option<f64> {
        Some(self.cost(size, Case::Cold(door))?.time.as_secs_f64() * 1e3)
    }

    fn cells(&self) -> Vec<Option<f64>> {
        let of_size = |size| {
            let trips = [COLD, Case::NewBlock].map(|case| self.trips(size, case));
            let doors = [Door::Registry].into_iter().chain(INTERFACES.map(|(door, _)| door));
            trips.into_iter().chain(doors.map(move |door| self.millis(size, door)))
        };
        of_size(Usual).chain(of_size(Tenfold)).collect()
    }

    /// Each cause of further round trips, with their number without it and with it.
    fn growth(&self) -> impl Iterator<Item = (String, usize, usize)> {
        let compared = self.samples.iter().filter_map(|sample| {
            let (cause, few) = match (sample.size, sample.case) {
                (Tenfold, COLD) => ("the tenfold chain".to_owned(), self.cost(Usual, COLD)),
                (size, Case::LongList(list)) => {
                    (format!("a longer `{list}`"), self.cost(size, Case::ShortList(list)))
                }
                _ => return None,
            };
            Some((cause, few?.round_trips, sample.cost.as_ref().ok()?.round_trips))
        });
        compared.filter(|(_, few, many)| many > few)
    }
}

fn table(title: &str, rows: &[Row<'_>]) {
    let columns = ["trips", "again", "call ms", "A2A", "MCP", "CLI"];
    println!("\n{title:<44}{:<48}   on the tenfold one", "   on the usual devnet");
    println!("{:44}{}", "", columns.map(|name| format!("{name:>8}")).concat().repeat(2));
    for row in rows {
        let mark = if row.tool.write == Write::OnChain { " (preview)" } else { "" };
        line(&format!("{}{mark}", row.tool.name), row.cells());
    }
}

fn medians(rows: &[Row<'_>]) {
    println!();
    for (what, write) in
        [("reads", Write::No), ("previews", Write::OnChain), ("local changes", Write::Local)]
    {
        let cells: Vec<_> =
            rows.iter().filter(|row| row.tool.write == write).map(Row::cells).collect();
        let column = |at: usize| median(cells.iter().filter_map(|cells| cells[at]));
        let columns = (0..cells.first().map_or(0, Vec::len)).map(column);
        line(&format!("The median of {} {what}", cells.len()), columns.collect());
    }
    for (door, name) in INTERFACES {
        let more =
            |row: &Row<'_>| Some(row.millis(Usual, door)? - row.millis(Usual, Door::Registry)?);
        if let Some(millis) = median(rows.iter().filter_map(more)) {
            println!("{name} adds a median of {millis:.1} ms.");
        }
    }
}

fn median(values: impl Iterator<Item = f64>) -> Option<f64> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied()
}

fn line(label: &str, cells: Vec<Option<f64>>) {
    let cell = |cell: Option<f64>| cell.map_or(format!("{:>8}", "-"), |it| format!("{it:>8.0}"));
    println!("{label:<44}{}", cells.into_iter().map(cell).collect::<String>());
}
