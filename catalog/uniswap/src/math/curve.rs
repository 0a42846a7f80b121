//! A pool's output against its input in floating point, for comparing many routes quickly.

use super::{Course, Direction, Exact, Reserves, WHOLE_FEE};

/// One direction of a pool as a chain of constant-product segments.
#[derive(Debug, Default)]
pub(crate) struct Curve {
    segments: Vec<Segment>,
}

/// Inputs include the fee, which is folded into `reserve_in`.
#[derive(Clone, Copy, Debug)]
struct Segment {
    before_in: f64,
    before_out: f64,
    reserve_in: f64,
    reserve_out: f64,
    /// How much input it absorbs. Infinite for a segment with no known end.
    width: f64,
    ticks_crossed: u32,
}

/// The approximate other side of a swap.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Estimate {
    pub(crate) amount: f64,
    pub(crate) ticks_crossed: u32,
}

impl Segment {
    fn output(&self, input: f64) -> f64 {
        self.reserve_out * input / (self.reserve_in + input)
    }

    fn rate(&self) -> f64 {
        self.reserve_out / self.reserve_in
    }
}

impl Curve {
    pub(crate) fn of_reserves(reserves: Reserves) -> Self {
        let whole = Segment {
            before_in: 0.0,
            before_out: 0.0,
            reserve_in: reserves.input as f64 / kept(Reserves::FEE),
            reserve_out: reserves.output as f64,
            width: Reserves::MAX.saturating_sub(reserves.input) as f64,
            ticks_crossed: 0,
        };
        let funded = reserves.input > 0 && reserves.output > 0;
        Self { segments: funded.then_some(whole).into_iter().collect() }
    }

    /// With `extrapolate`, the liquidity at the last loaded stop is taken to go on for ever. A thin
    /// or empty pool then loses without more of it being loaded, and a promising one wins and gets
    /// loaded.
    pub(crate) fn of_course(course: &Course, extrapolate: bool) -> Self {
        if course.is_closed() {
            return Self::default();
        }
        // `root` is the square root of output per input, so it falls in either direction.
        let sign = if course.direction == Direction::ZeroForOne { 1.0 } else { -1.0 };
        let log_root_per_tick = sign * 1e-4_f64.ln_1p() / 2.0;
        let mut root = (f64::from(course.sqrt_price) / 2_f64.powi(96)).powf(sign);
        let mut liquidity = course.liquidity;
        let (mut before_in, mut before_out, mut ticks_crossed) = (0.0, 0.0, 0);

        let mut segments = Vec::new();
        let open_end = (extrapolate && !course.is_complete()).then_some(None);
        for stop in course.stops.iter().copied().map(Some).chain(open_end) {
            let next = stop.map_or(0.0, |stop| (f64::from(stop.tick) * log_root_per_tick).exp());
            if liquidity > 0 && next < root {
                let reserve_in = liquidity as f64 / root / kept(course.fee);
                let reserve_out = liquidity as f64 * root;
                let width = reserve_in * (root / next - 1.0);
                let segment = Segment {
                    before_in,
                    before_out,
                    reserve_in,
                    reserve_out,
                    width,
                    ticks_crossed,
                };
                segments.push(segment);
                before_in += width;
                before_out += segment.output(width);
            }
            let Some(beyond) = stop.and_then(|stop| course.cross(stop, liquidity)) else { break };
            ticks_crossed += u32::from(beyond != liquidity);
            (root, liquidity) = (next, beyond);
        }
        Self { segments }
    }

    /// The other side of a swap of `amount`, in whole units rounded against the trader, or `None`
    /// if the pool runs dry.
    pub(crate) fn estimate(&self, exact: Exact, amount: f64) -> Option<Estimate> {
        let passed = self.segments.partition_point(|segment| {
            exact.orient(segment.before_in, segment.before_out).0 < amount
        });
        let segment = self.segments.get(passed.saturating_sub(1))?;
        let (input, amount) = match exact {
            Exact::Input => {
                let input = amount - segment.before_in;
                (input, (segment.before_out + segment.output(input)).floor())
            }
            Exact::Output => {
                let output = amount - segment.before_out;
                let input = segment.reserve_in * output / (segment.reserve_out - output);
                (input, (segment.before_in + input).ceil())
            }
        };
        let fits = (0.0..segment.width).contains(&input) || passed < self.segments.len();
        fits.then_some(Estimate { amount, ticks_crossed: segment.ticks_crossed })
    }

    /// Output per input for the first unit traded, after the fee. A price that sits in an empty
    /// range moves for free, so this is the rate where the liquidity begins.
    pub(crate) fn opening_rate(&self) -> Option<f64> {
        self.segments.first().map(Segment::rate)
    }

    /// What the pool pays out before its rate has fallen by the fraction `drop`, counting only
    /// liquidity that was loaded.
    pub(crate) fn depth(&self, drop: f64) -> f64 {
        let floor = self.opening_rate().unwrap_or_default() * (1.0 - drop);
        let paid = self
            .segments
            .iter()
            .take_while(|segment| segment.rate() > floor && segment.width.is_finite())
            .map(|segment| {
                let to_floor = segment.reserve_in * ((segment.rate() / floor).sqrt() - 1.0);
                segment.output(to_floor.min(segment.width))
            });
        paid.sum()
    }
}

/// The part of an input that is left after `fee`.
fn kept(fee: u32) -> f64 {
    1.0 - f64::from(fee) / f64::from(WHOLE_FEE)
}
