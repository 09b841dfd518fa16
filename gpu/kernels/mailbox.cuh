// Communication between the blocks of a cooperative launch, in rounds that involve all of them. Each 8-byte word
// shows by itself whether it has arrived, so a receiver polls the data and neither side needs a memory fence.
#pragma once
#include "pass.cuh"

using Word = unsigned long long;

#if __CUDA_ARCH__ >= 700
#define RELAXED "relaxed.gpu"
#else
#define RELAXED "volatile"
#endif

// Mailbox is the memory of one round: WordsPerSum for each sum, then a word for each pixel of each tile.
//
// A sum is a fixed-point number that spans the range of float, so its value does not depend on the order of the
// additions. Each word has a count of the blocks that have added to it, and above that a signed digit whose unit
// is 2^DigitBits times that of the word before. The last word counts the values that are not finite.
struct Mailbox {
  enum { CountBits = 8, DigitBits = 24 };
  static_assert(MaxPatches < 1 << CountBits && (WordsPerSum - 1) * DigitBits > 255);

  Word* words;
  unsigned round;

  INLINE Mailbox(const Job& job, unsigned round)
      : words(static_cast<Word*>(__cvta_global_to_generic(job.patches.mailboxes)) + round % MailboxCount * job.patches.mailbox_length), round(round) {}

  INLINE void add_to_sum(int k, float value) const {
    const unsigned bits = __float_as_uint(value), exponent = bits >> 23 & 0xff;
    const long long magnitude = exponent == 0 ? 0 : static_cast<long long>(bits & 0x7fffff | 0x800000) << (exponent % DigitBits + CountBits);
    atomicAdd(words + k * SumStride + (exponent == 0xff ? WordsPerSum - 1 : exponent / DigitBits), Word(value < 0 ? -magnitude : magnitude) + 1);
  }

  // A whole warp waits for its sums, with a thread for each word, and each thread returns the total of its own.
  INLINE double receive_sum(bool is_used) const {
    const int digit = threadIdx.x % WordsPerSum;
    Word word = 0;
    unsigned count;
    do {
      if (is_used) asm volatile("ld." RELAXED ".global.u64 %0, [%1];" : "=l"(word) : "l"(words + threadIdx.x / WordsPerSum * SumStride + digit));
      count = word % (1 << CountBits);
      for (int bit = 1; bit < WordsPerSum; bit *= 2) count += __shfl_xor_sync(AllLanes, count, bit);
    } while (__any_sync(AllLanes, is_used && count != gridDim.x));
    const double unit = __hiloint2double((1023 - 127 - 23 + digit * DigitBits) << 20, 0);
    double total = digit == WordsPerSum - 1 && word != 0 ? nan("") : unit * double(static_cast<long long>(word) >> CountBits);
    for (int bit = 1; bit < WordsPerSum; bit *= 2) total += __shfl_xor_sync(AllLanes, total, bit);
    return total;
  }

  // One warp prepares the sums for a later round.
  INLINE void clear_sums() const {
    for (int i = threadIdx.x % 32; i < MaxMinimiserSums * WordsPerSum; i += 32) words[i / WordsPerSum * SumStride + i % WordsPerSum] = 0;
#if __CUDA_ARCH__ >= 700
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
#else
    __threadfence();
#endif
  }

  // A pixel's word has the number of the round in its upper half.
  INLINE void send_pixels(int first, const float (&v)[4]) const {
    const Word tag = Word(round) << 32;
    UNROLL(k, 0, 2) {
      asm volatile("st." RELAXED ".global.v2.u64 [%0], {%1, %2};" ::"l"(words + SumWordCount + first + 2 * k), "l"(tag | __float_as_uint(v[2 * k])), "l"(tag | __float_as_uint(v[2 * k + 1])));
    }
  }

  INLINE void receive_pixels(int first, float (&v)[4]) const {
    for (bool is_complete = false; !is_complete;) {
      Word w[4];
      UNROLL(k, 0, 2) asm volatile("ld." RELAXED ".global.v2.u64 {%0, %1}, [%2];" : "=l"(w[2 * k]), "=l"(w[2 * k + 1]) : "l"(words + SumWordCount + first + 2 * k));
      is_complete = true;
      UNROLL(k, 0, 4) is_complete &= unsigned(w[k] >> 32) == round, v[k] = __uint_as_float(unsigned(w[k]));
    }
  }
};
