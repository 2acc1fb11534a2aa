//! The best forms so far, judged on many rows, and what their residuals say about stopping.

use std::collections::HashMap;

use super::budget::Budget;
use super::moves::unsnapped;
use super::noise::{Diagnosis, Examiner};
use super::pool::front;
use super::sample::{Candidate, QUICK, Sample, distinct};
use super::statistics::{are_finite, root_mean_square};
use super::table::Table;
use super::{Monitor, Progress, Settings};
use crate::algebra::Sum;
use crate::parallel;

const JUDGED_ROWS: usize = 4_096;
const RUNNERS_UP: usize = 8;
const MAX_POLISHED: usize = 9;
/// How many evaluations to go on for when the residuals look like noise: a pattern may be too
/// faint or too fine to show.
const PATIENCE: u64 = 600_000;

pub struct Leaders<'a> {
    pub sample: Sample<'a>,
    pub diagnosis: Diagnosis,
    /// The best first.
    pub members: Vec<Candidate>,
    settings: &'a Settings,
    monitor: &'a Monitor,
    examiner: Examiner,
    has_uncertainties: bool,
    /// The best variance with which each structure has been offered.
    offered: HashMap<u64, f64>,
    improved_at: u64,
}

impl<'a> Leaders<'a> {
    pub fn new(
        table: &'a Table,
        budget: &'a Budget,
        settings: &'a Settings,
        monitor: &'a Monitor,
        has_uncertainties: bool,
    ) -> Option<Self> {
        let sample = Sample::new(table, budget, &table.weights, table.training.min(JUDGED_ROWS));
        let constant = sample.fit(Sum::fitted(0.0), QUICK)?;
        let examiner = Examiner::new(table);
        let diagnosis = examiner.examine(table, &constant.form, has_uncertainties);
        let members = vec![constant];
        Some(Self {
            sample,
            diagnosis,
            members,
            settings,
            monitor,
            examiner,
            has_uncertainties,
            offered: HashMap::new(),
            improved_at: 0,
        })
    }

    pub fn best(&self) -> &Candidate {
        &self.members[0]
    }

    /// Whether `candidate`, fitted on other rows, is new or clearly better than when last offered.
    pub fn is_news(&mut self, candidate: &Candidate) -> bool {
        let known = self.offered.entry(candidate.form.key()).or_insert(f64::INFINITY);
        let is_news = candidate.variance < 0.5 * *known;
        *known = if is_news { candidate.variance } else { *known };
        is_news
    }

    fn judge(&self, form: Sum) -> Option<Candidate> {
        let sample = &self.sample;
        if form.display().0.complexity() > self.settings.max_complexity + 20 {
            return None;
        }
        // A large form that leaves a pattern is a stepping stone, and not worth the polish.
        if form.fitted_count() > 5 && self.diagnosis.pattern > 0.5 {
            let rough = sample.fit(form.clone(), QUICK)?;
            if rough.variance > 0.01 * self.best().variance {
                return self.admissible(rough);
            }
        }
        // What was snapped on a few rows may not hold on many.
        let first = distinct(
            [sample.tidy(unsnapped(&form)), sample.tidy(form)].into_iter().flatten().collect(),
            1,
        )
        .pop()?;
        let is_contender =
            first.score < self.best().score + 15.0 && first.form.fitted_count() <= MAX_POLISHED;
        self.admissible(if is_contender {
            sample.polish(first.form.clone()).unwrap_or(first)
        } else {
            first
        })
    }

    fn admissible(&self, candidate: Candidate) -> Option<Candidate> {
        let table = self.sample.table;
        let is_defined = are_finite(&candidate.form.values(&table.columns, table.target.len()));
        // The one constant that is kept is the mean.
        let is_new = candidate.form.as_number().is_none();
        (is_defined
            && is_new
            && candidate.form.display().0.complexity() <= self.settings.max_complexity)
            .then_some(candidate)
    }

    fn keep(&mut self, candidates: Vec<Candidate>) {
        let all = distinct(candidates, usize::MAX);
        let kept = all.iter().take(RUNNERS_UP).chain(front(&all)).cloned().collect();
        self.members = distinct(kept, usize::MAX);
    }

    pub fn offer(&mut self, forms: Vec<Sum>) {
        let before = self.best().score;
        let judged = parallel::map(self.settings.threads, forms, |form| self.judge(form));
        self.keep(self.members.iter().cloned().chain(judged.into_iter().flatten()).collect());
        if self.best().score < before - 1.0 {
            self.improved_at = self.sample.budget.evaluations();
            self.reweigh();
        }
        let (tree, values) = self.sample.table.restore_signs(&self.best().form).display();
        self.monitor.report(Progress {
            tree,
            values,
            evaluations: self.sample.budget.evaluations(),
        });
    }

    /// Adopts the noise that `form` shows, if that explains the rows better. Under even weights a few
    /// huge values would hide the merit of every form.
    pub fn consider_noise_of(&mut self, form: &Sum) {
        let diagnosis = self.examiner.examine(self.sample.table, form, self.has_uncertainties);
        if diagnosis.surprise < self.diagnosis.surprise {
            self.adopt(&diagnosis.weights);
        }
    }

    /// Judges every member again under `weights`, unless they are nearly the present ones.
    fn adopt(&mut self, weights: &[f64]) -> bool {
        let sample =
            Sample::new(self.sample.table, self.sample.budget, weights, self.sample.rows());
        let changes =
            sample.weights.iter().zip(&self.sample.weights).map(|(new, old)| (new / old).ln());
        if root_mean_square(changes) < 0.1 {
            return false;
        }
        let refit = |(rank, member): (usize, &Candidate)| match rank {
            0 if self.diagnosis.pattern < 0.5 && member.form.as_number().is_none() => {
                sample.polish(member.form.clone())
            }
            _ => sample.fit(member.form.clone(), QUICK),
        };
        let members =
            parallel::map(self.settings.threads, self.members.iter().enumerate().collect(), refit);
        if members[0].is_none() || sample.budget.is_late() {
            return false;
        }
        self.sample = sample;
        self.keep(members.into_iter().flatten().collect());
        true
    }

    /// Weighs the rows by the noise that the best form shows, which may change the best form.
    fn reweigh(&mut self) {
        for turn in 0.. {
            self.diagnosis =
                self.examiner.examine(self.sample.table, &self.best().form, self.has_uncertainties);
            if turn == 3 || !self.adopt(&self.diagnosis.weights.clone()) {
                return;
            }
        }
    }

    /// Whether nothing is left to explain, and a simpler explanation has been looked for long enough.
    pub fn is_settled(&self) -> bool {
        let idle = self.sample.budget.evaluations() - self.improved_at;
        let fitted = self.best().form.fitted_count() as u64;
        if self.diagnosis.is_exact {
            // Enough constants fit any smooth curve to within rounding, but hardly a surface.
            let used = self
                .sample
                .table
                .active
                .iter()
                .filter(|column| self.best().form.uses(**column))
                .count();
            let doubt = fitted.saturating_sub(1).pow(3) * if used > 2 { 5_000 } else { 30_000 };
            return idle >= doubt;
        }
        let patience = PATIENCE * self.sample.rows().min(400) as u64 / 400;
        let patience = patience.max(PATIENCE / 10) * (fitted.max(1) + 1) / 3;
        self.diagnosis.pattern == 0.0 && idle >= patience.max(self.improved_at)
    }
}
