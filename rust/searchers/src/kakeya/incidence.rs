//! A set of points, with the number of points that each line of the space lacks.

use super::Space;

/// Points times directions. Two tables have this many 16-bit entries.
const MOST_ENTRIES: usize = 25_000_000;

/// A line is named by its direction and its number among the parallels.
pub struct Incidence {
    pub(super) space: Space,
    pub(super) directions: usize,
    parallels: usize,
    /// For each point, its line in each direction.
    through: Vec<u16>,
    /// For each line, its points.
    points: Vec<u16>,
    /// For each line, its points that are not members.
    missing: Vec<u8>,
    pub(super) members: Vec<bool>,
    pub(super) size: usize,
}

impl Incidence {
    /// Whether the tables of this space are small enough to build.
    pub fn fits(space: Space) -> bool {
        space.prime < 1 << 8
            && space.volume() <= 1 << 16
            && space.volume() * space.directions() <= MOST_ENTRIES
    }

    /// The empty set in a space that [`fits`](Self::fits).
    pub fn new(space: Space) -> Self {
        let (directions, parallels) = (space.directions(), space.parallels());
        let mut through = vec![0; space.volume() * directions];
        let mut points = Vec::with_capacity(through.len());
        // The directions whose first non-zero entry is 1 have the indices p^k..2p^k.
        let steps = (0..space.dimension).flat_map(|k| space.power(k)..2 * space.power(k));
        for (direction, step) in steps.enumerate() {
            let step = space.coordinates(step);
            let pivot = step.iter().take_while(|&&entry| entry == 0).count();
            let (mut point, mut line) = (vec![0; space.dimension], 0);
            for _ in 0..space.volume() {
                if point[pivot] == 0 {
                    for _ in 0..space.prime {
                        let index = space.walk(&mut point, &step);
                        through[index * directions + direction] = line;
                        points.push(index as u16);
                    }
                    line += 1;
                }
                space.advance(&mut point);
            }
        }
        let missing = vec![space.prime as u8; directions * parallels];
        let members = vec![false; space.volume()];
        Self { space, directions, parallels, through, points, missing, members, size: 0 }
    }

    pub fn space(&self) -> Space {
        self.space
    }

    pub(super) fn line(&self, direction: usize, line: usize) -> impl Iterator<Item = usize> {
        let first = (direction * self.parallels + line) * self.space.prime;
        self.points[first..first + self.space.prime].iter().map(|&point| point.into())
    }

    pub(super) fn point_of(&self, direction: usize, line: usize, place: usize) -> usize {
        self.points[(direction * self.parallels + line) * self.space.prime + place].into()
    }

    pub(super) fn line_through(&self, point: usize, direction: usize) -> usize {
        self.through[point * self.directions + direction].into()
    }

    /// How many points each line of a direction lacks.
    pub(super) fn missing(&self, direction: usize) -> &[u8] {
        &self.missing[direction * self.parallels..][..self.parallels]
    }

    /// Adds or removes a point, and reports each line that this completes or breaks.
    pub(super) fn toggle(&mut self, point: usize, mut report: impl FnMut(usize, usize)) {
        let adding = !self.members[point];
        self.members[point] = adding;
        self.size = if adding { self.size + 1 } else { self.size - 1 };
        let (change, threshold) = if adding { (-1, 0) } else { (1, 1) };
        let lines = &self.through[point * self.directions..][..self.directions];
        for (direction, &line) in lines.iter().enumerate() {
            let missing = &mut self.missing[direction * self.parallels + usize::from(line)];
            *missing = missing.wrapping_add_signed(change);
            if *missing == threshold {
                report(direction, line.into());
            }
        }
    }

    pub(super) fn set(&mut self, point: usize, member: bool) {
        if self.members[point] != member {
            self.toggle(point, |_, _| ());
        }
    }

    pub(super) fn load(&mut self, members: &[bool]) {
        members.iter().enumerate().for_each(|(point, &member)| self.set(point, member));
    }
}
