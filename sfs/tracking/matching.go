package tracking

import (
	"cmp"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/chiaro/chiaro/sfs/pose"
)

const (
	maxDescriptorDistance = 56
	minFeatureInliers     = 10
	// featureTolerance is the distance between matched features that counts as an inlier, relative to
	// their depth.
	featureTolerance = 0.025
)

// match is the position of one feature in two frames.
type match struct{ source, target vector }

// matchFeatures returns the nearest neighbours that pass Lowe's ratio test.
func matchFeatures(source, target []feature) (matches []match) {
	for i := range source {
		best, bestDistance, secondDistance := -1, 256, 256
		for j := range target {
			if distance := source[i].descriptor.computeDistance(&target[j].descriptor); distance < bestDistance {
				best, bestDistance, secondDistance = j, distance, bestDistance
			} else if distance < secondDistance {
				secondDistance = distance
			}
		}
		if bestDistance <= maxDescriptorDistance && 10*bestDistance < 9*secondDistance {
			matches = append(matches, match{source[i].position, target[best].position})
		}
	}
	return matches
}

// estimateFeatureMotion returns the motion from the source's frame to the target's that the most
// feature matches agree on, by RANSAC. It reports false with fewer than minFeatureInliers.
func estimateFeatureMotion(source, target *Frame) (pose.Pose, bool) {
	matches := matchFeatures(source.getFeatures(), target.getFeatures())
	if len(matches) < minFeatureInliers {
		return pose.Pose{}, false
	}
	const maxSamples, maxHypotheses = 3000, 60
	random := rand.New(rand.NewPCG(uint64(len(matches)), 1))
	var best []match
	for samples, hypotheses := 0, 0; samples < maxSamples && hypotheses < maxHypotheses && 2*len(best) < len(matches); samples++ {
		a, b, c := matches[random.IntN(len(matches))], matches[random.IntN(len(matches))], matches[random.IntN(len(matches))]
		if !a.isRigidWith(b) || !b.isRigidWith(c) || !c.isRigidWith(a) {
			continue
		}
		hypotheses++
		if inliers := selectInliers(matches, fitMotion([]match{a, b, c})); len(inliers) > len(best) {
			best = inliers
		}
	}
	if len(best) >= 3 {
		best = selectInliers(matches, fitMotion(best))
	}
	if len(best) < minFeatureInliers {
		return pose.Pose{}, false
	}
	return fitMotion(best), true
}

// isRigidWith reports whether two matches are well separated, by the same distance in both frames.
func (m match) isRigidWith(other match) bool {
	separation, tolerance := m.source.sub(other.source).norm(), featureTolerance*m.source.z
	return separation > 2*tolerance && abs(separation-m.target.sub(other.target).norm()) < tolerance
}

func fitMotion(matches []match) pose.Pose {
	from, to := make([][3]float64, len(matches)), make([][3]float64, len(matches))
	for i, m := range matches {
		from[i], to[i] = m.source.toArray(), m.target.toArray()
	}
	motion, _ := pose.Align(from, to)
	return motion
}

func selectInliers(matches []match, motion pose.Pose) (inliers []match) {
	t := newTransform(motion)
	for _, m := range matches {
		if t.apply(m.source).sub(m.target).norm() < featureTolerance*m.source.z {
			inliers = append(inliers, m)
		}
	}
	return inliers
}

const (
	hashTableCount = 8
	hashBits       = 14
	// maxBucketScan bounds the entries that a query reads from one bucket, and so its time.
	maxBucketScan = 128
)

// featureIndex finds keyframes with similar features by multi-index hashing: each table is keyed by
// another substring of the descriptor.
type featureIndex struct {
	heads   [hashTableCount][1 << hashBits]int32 // 1 + the index of each bucket's newest entry
	entries []indexEntry
}

type indexEntry struct {
	descriptor descriptor
	node       int32
	next       [hashTableCount]int32 // like heads
}

func (d *descriptor) getBucket(table int) uint64 {
	return d[table/2] >> (table % 2 * 32) & (1<<hashBits - 1)
}

func (x *featureIndex) add(node int, features []feature) {
	for _, f := range features {
		entry := indexEntry{descriptor: f.descriptor, node: int32(node)}
		for table := range hashTableCount {
			head := &x.heads[table][f.descriptor.getBucket(table)]
			entry.next[table], *head = *head, int32(len(x.entries)+1)
		}
		x.entries = append(x.entries, entry)
	}
}

// findSimilar returns up to maxCount eligible nodes, the one with the most similar features first.
func (x *featureIndex) findSimilar(features []feature, maxCount int, isEligible func(node int) bool) []int {
	type tally struct{ votes, lastVoter int }
	tallies := map[int]tally{}
	for i, f := range features {
		for table := range hashTableCount {
			next := x.heads[table][f.descriptor.getBucket(table)]
			for scanned := 0; next != 0 && scanned < maxBucketScan; scanned++ {
				entry := &x.entries[next-1]
				if next = entry.next[table]; f.descriptor.computeDistance(&entry.descriptor) > maxDescriptorDistance*3/4 {
					continue
				}
				if t := tallies[int(entry.node)]; t.lastVoter != i+1 {
					tallies[int(entry.node)] = tally{t.votes + 1, i + 1}
				}
			}
		}
	}
	maps.DeleteFunc(tallies, func(node int, t tally) bool { return t.votes < minFeatureInliers/2 || !isEligible(node) })
	nodes := slices.SortedFunc(maps.Keys(tallies), func(a, b int) int { return cmp.Or(tallies[b].votes-tallies[a].votes, a-b) })
	return nodes[:min(len(nodes), maxCount)]
}
