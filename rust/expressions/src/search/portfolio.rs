//! The order in which the methods run: the cheap and exact first, then rounds of growth that last
//! ever longer.

use rand::rngs::SmallRng;
use rand::{Rng, SeedableRng};

use super::dictionary::Dictionary;
use super::enumeration::compounds;
use super::growth::Grower;
use super::leaders::Leaders;
use super::noise::Noise;
use super::pool::{Pool, front};
use super::relation::{Relations, rounding_level};
use super::sample::{Candidate, QUICK, Sample, distinct};
use super::sums::{self, LINKS, Link};
use super::{compositions, evolution, factors};
use crate::algebra::{Base, Number, Sum, Term};
use crate::parallel;

const FEW_ROWS: usize = 160;
/// The forms grown at once. It is fixed, so that the answer does not depend on the threads.
const BATCH: usize = 8;
/// Above this relative noise the implicit methods see nothing.
const MAX_RELATION_NOISE: f64 = 3e-4;

pub struct Portfolio<'a> {
    pub leaders: Leaders<'a>,
    pub rng: SmallRng,
    pub threads: usize,
}

impl<'a> Portfolio<'a> {
    fn is_over(&self) -> bool {
        self.leaders.sample.budget.is_spent() || self.leaders.is_settled()
    }

    fn focus(&self) -> Vec<usize> {
        self.leaders.sample.table.focus(&self.leaders.best().form)
    }

    fn sample(&self, weights: &[f64], rows: usize) -> Sample<'a> {
        let judged = &self.leaders.sample;
        Sample::new(judged.table, judged.budget, weights, rows.min(judged.rows()))
    }

    pub fn run(&mut self) {
        let table = self.leaders.sample.table;
        if table.active.is_empty() {
            return;
        }
        self.start();
        let rounding = rounding_level(table);
        self.simple_relations(rounding);
        for round in 0.. {
            if self.is_over() {
                return;
            }
            self.round(round);
            match round {
                0 => self.compound_relations(rounding),
                // Noise that is faint hides behind any error of the best form, so each level is tried.
                2 | 4 => {
                    let noise = rounding * 30f64.powi(round as i32 / 2);
                    if noise < self.leaders.diagnosis.relative_error {
                        self.simple_relations(noise);
                    }
                }
                _ => {}
            }
        }
    }

    /// A power law and a plane.
    fn start(&mut self) {
        let (table, columns) = (self.leaders.sample.table, self.focus());
        let relative: Vec<_> =
            table.target.iter().zip(&table.weights).map(|(y, w)| w / y.abs().max(1e-100)).collect();
        let mut forms = Vec::new();
        for weights in [&relative, &table.weights] {
            let sample = self.sample(weights, 1_000);
            let laws = factors::propose(&sample, &columns, 0, 1);
            forms.extend(
                laws.into_iter().filter_map(|law| sample.fit(law, QUICK)).map(|law| law.form),
            );
        }
        if let Some(law) = forms.first() {
            self.leaders.consider_noise_of(law);
        }
        let slopes = table
            .active
            .iter()
            .take(20)
            .map(|column| table.variable(*column).scaled(Number::fitted(0.0)));
        forms.push((Sum(slopes.collect()) + Sum::fitted(0.0)).normal());
        self.leaders.offer(forms);
    }

    /// Runs one implicit method, unless the search is over or the residuals are plainly noise.
    /// Huge residuals without a pattern may as well be a law that varies wildly.
    fn relate(&mut self, noise: f64, method: impl Fn(&Relations, usize) -> Vec<Sum>) {
        let diagnosis = &self.leaders.diagnosis;
        let is_noisy = diagnosis.pattern == 0.0
            && (30.0 * noise..0.2).contains(&diagnosis.relative_error)
            && self.leaders.sample.rows() > 200;
        if !(self.is_over() || is_noisy || noise > MAX_RELATION_NOISE) {
            let relations = Relations::new(
                self.leaders.sample.table,
                self.leaders.sample.budget,
                &self.focus(),
                noise,
            );
            let forms = method(&relations, self.threads);
            if let Some(form) = forms.first() {
                self.leaders.consider_noise_of(form);
            }
            self.leaders.offer(forms);
        }
    }

    fn simple_relations(&mut self, noise: f64) {
        self.relate(noise, |relations, threads| relations.products(1_500, threads));
        self.relate(noise, |relations, _| relations.polynomials(0..220));
        self.relate(noise, |relations, threads| relations.products(40_000, threads));
        self.relate(noise, |relations, threads| relations.products_with_waves(3_000, threads));
    }

    fn compound_relations(&mut self, noise: f64) {
        const AT_ONCE: usize = 16;
        self.relate(noise, |relations, _| relations.polynomials(220..500));
        let columns = self.focus().len();
        for index in 0..(3 * columns * columns).div_ceil(AT_ONCE) {
            let batch = |relations: &Relations| {
                compounds(&relations.inputs)
                    .into_iter()
                    .skip(index * AT_ONCE)
                    .take(AT_ONCE)
                    .collect::<Vec<_>>()
            };
            self.relate(noise, |relations, threads| {
                relations.polynomials_with(&batch(relations), threads)
            });
            self.relate(noise, |relations, threads| {
                relations.products_with(&batch(relations), 6_000, threads)
            });
        }
    }

    /// The rows and weights of a round. Noise takes many rows to see through. While the best form
    /// is far from the data, its residuals are a poor guide to the weights, so they vary.
    fn round_sample(&mut self, round: usize) -> Sample<'a> {
        let (table, diagnosis) = (self.leaders.sample.table, &self.leaders.diagnosis);
        let is_noisy = diagnosis.pattern < 0.5 && !diagnosis.is_exact;
        let rows = if is_noisy { [512, 1_024, 256, 2_048][round % 4] } else { FEW_ROWS };
        if is_noisy || round % 4 != 2 {
            return self.sample(&diagnosis.weights, rows);
        }
        let usual = super::statistics::median_size(table.target.iter().copied());
        let other =
            if diagnosis.noise == Noise::Uniform { Noise::Relative(usual) } else { Noise::Uniform };
        let deviations =
            other.deviations(table, &self.leaders.best().form, &table.columns, table.training);
        self.sample(
            &table.weights.iter().zip(deviations).map(|(w, d)| w / d).collect::<Vec<_>>(),
            rows,
        )
    }

    /// The columns whose exponents are plain integers in the best power law: likely a factor of all.
    fn outer_factor(&self, sample: &Sample, columns: &[usize]) -> Option<Term> {
        let law = sample.fit(factors::propose(sample, columns, 0, 1).pop()?, QUICK)?;
        let mut factors = law.form.term().factors;
        factors.retain(|factor| {
            let value = factor.exponent.value;
            matches!(factor.base, Base::Column(..))
                && value.abs() > 0.4
                && (2.0 * value - (2.0 * value).round()).abs() < 0.12
        });
        factors.iter_mut().for_each(|factor| {
            factor.exponent = Number::exact((2.0 * factor.exponent.value).round() / 2.0)
        });
        (!factors.is_empty()).then(|| Term::of(factors))
    }

    /// Fresh starting points: sparse sums under each link, compositions, and products of factors.
    fn seeds(
        &mut self,
        sample: &Sample,
        dictionary: &Dictionary,
        columns: &[usize],
        round: usize,
    ) -> Vec<Candidate> {
        let outers = [Some(Term::constant(Number::ONE)), self.outer_factor(sample, columns)];
        let jobs =
            outers.iter().flatten().flat_map(|outer| LINKS.map(|link| (link, outer))).collect();
        let width = if sample.rows() > 2 * FEW_ROWS { 2 } else { (3 + round).min(8) };
        let propose = |(link, outer)| {
            let (width, depth) = if link == Link::Power(1.0) { (2 * width, 9) } else { (width, 5) };
            sums::propose(sample, dictionary, link, outer, width, depth)
        };
        let mut forms = parallel::map(self.threads, jobs, propose).concat();
        let few = sample.first_rows(2 * FEW_ROWS);
        let composed = compositions::propose(sample, dictionary, columns, &mut self.rng);
        let composed = parallel::map(self.threads, composed, |form| few.fit(form, QUICK));
        let composed = distinct(composed.into_iter().flatten().collect(), usize::MAX);
        forms.extend(
            front(&composed)
                .into_iter()
                .chain(composed.iter().take(24))
                .map(|seed| seed.form.clone()),
        );
        forms.extend(factors::propose(
            &few,
            columns,
            if round == 0 { 600 } else { 1_500 },
            self.threads,
        ));
        parallel::map(self.threads, forms, |form| sample.tidy(sample.fit(form, QUICK)?.form))
            .into_iter()
            .flatten()
            .collect()
    }

    /// Hands the pool's best few to the leaders, or with `whole_front` all that no smaller one beats.
    fn promote(&mut self, pool: &Pool, whole_front: bool) {
        let mut ranked: Vec<_> = pool.candidates().collect();
        ranked.sort_by(|a, b| a.score.total_cmp(&b.score));
        ranked.truncate(if whole_front { 6 } else { 2 });
        if whole_front {
            ranked.extend(front(pool.candidates()));
        }
        let news = ranked.into_iter().filter(|candidate| self.leaders.is_news(candidate));
        let forms = news.map(|candidate| candidate.form.clone()).collect();
        self.leaders.offer(forms);
    }

    /// Even rounds start afresh. Odd ones go on from the leaders, in the columns that those use.
    fn round(&mut self, round: usize) {
        let is_fresh = round.is_multiple_of(2);
        let sample = self.round_sample(round);
        let mut columns = self.focus();
        if round % 4 == 1 && columns.iter().any(|column| self.leaders.best().form.uses(*column)) {
            columns.retain(|column| self.leaders.best().form.uses(*column));
        }
        let atoms = (1_000_000 * (2 + round.min(6)) / (2 * sample.rows().max(FEW_ROWS)))
            .clamp(1_000, 2_500 * columns.len());
        let dictionary = Dictionary::new(
            &sample,
            &columns,
            atoms.min(40 * sample.rows().max(20)),
            self.rng.random(),
        );
        if dictionary.atoms.is_empty() {
            return;
        }
        let mut pool = Pool::default();
        let inherited = self
            .leaders
            .members
            .iter()
            .filter(|member| !is_fresh || round == 0 || member.size < 16.0);
        let inherited = parallel::map(self.threads, inherited.collect(), |member| {
            sample.tidy(member.form.clone())
        });
        inherited.into_iter().flatten().for_each(|candidate| pool.add(candidate));
        if is_fresh {
            self.seeds(&sample, &dictionary, &columns, round)
                .into_iter()
                .for_each(|seed| pool.add(seed));
        }
        let grower = Grower::new(&sample, &dictionary, &columns);
        // Large approximations would take all the effort, so most rounds keep to small forms.
        let largest = [32.0, 45.0, 36.0, 80.0, 50.0, 34.0, 62.0, 100.0][round % 8]
            + 3.0 * columns.len() as f64;
        for generation in 0..3 + 2 * round.min(8) {
            self.promote(&pool, false);
            if self.is_over() {
                break;
            }
            let parents = pool.take(BATCH, largest, &mut self.rng);
            let mates = front(pool.candidates().filter(|candidate| candidate.size < largest));
            let mut jobs: Vec<_> =
                parents.iter().rev().map(|parent| (parent, false, self.rng.random())).collect();
            if round > 0 && generation > 0 && !mates.is_empty() {
                jobs.extend((0..BATCH / 2).map(|_| {
                    (mates[self.rng.random_range(0..mates.len())], true, self.rng.random())
                }));
            }
            let breed = |(parent, at_random, seed)| {
                let mut rng = SmallRng::seed_from_u64(seed);
                if at_random {
                    evolution::offspring(&grower, parent, &mates, &mut rng)
                } else {
                    grower.children(parent, &mut rng)
                }
            };
            parallel::map(self.threads, jobs, breed)
                .into_iter()
                .flatten()
                .for_each(|child| pool.add(child));
        }
        self.promote(&pool, true);
    }
}
