//! Points and lines of F_p^n.

#[derive(Clone, Copy)]
pub struct Space {
    pub prime: usize,
    pub dimension: usize,
}

impl Space {
    pub fn volume(self) -> usize {
        self.power(self.dimension)
    }

    /// The points in a hyperplane, and so the lines in one direction.
    pub fn parallels(self) -> usize {
        self.power(self.dimension - 1)
    }

    pub fn directions(self) -> usize {
        (self.volume() - 1) / (self.prime - 1)
    }

    pub(super) fn power(self, exponent: usize) -> usize {
        self.prime.pow(exponent as u32)
    }

    pub(super) fn coordinates(self, point: usize) -> Vec<usize> {
        (0..self.dimension).rev().map(|place| point / self.power(place) % self.prime).collect()
    }

    /// Steps to the next point in the order of the indices.
    pub(super) fn advance(self, point: &mut [usize]) {
        for entry in point.iter_mut().rev() {
            *entry += 1;
            if *entry < self.prime {
                return;
            }
            *entry = 0;
        }
    }

    /// Adds `step` to `point` and returns the new index. After p calls the point is back.
    pub(super) fn walk(self, point: &mut [usize], step: &[usize]) -> usize {
        point.iter_mut().zip(step).fold(0, |index, (entry, step)| {
            let sum = *entry + step;
            *entry = if sum < self.prime { sum } else { sum - self.prime };
            index * self.prime + *entry
        })
    }
}

/// The union of one line of `members` in each direction (1, a) that has one.
pub fn transversals(space: Space, members: &[bool]) -> Vec<bool> {
    let starts = (0..space.parallels()).filter(|&point| members[point]);
    let starts: Vec<_> = starts.map(|point| space.coordinates(point)).collect();
    let mut union = vec![false; members.len()];
    let mut point = vec![0; space.dimension];
    for direction in space.parallels()..2 * space.parallels() {
        let step = space.coordinates(direction);
        let found = starts.iter().any(|start| {
            point.copy_from_slice(start);
            (0..space.prime).all(|_| members[space.walk(&mut point, &step)])
        });
        if found {
            (0..space.prime).for_each(|_| union[space.walk(&mut point, &step)] = true);
        }
    }
    union
}
