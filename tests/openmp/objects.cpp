// C++ objects and exceptions in regions.
#include <iostream>
#include <numeric>
#include <omp.h>
#include <stdexcept>
#include <string>
#include <vector>

namespace
{

thread_local std::string history;

struct tally {
    long sum = 0;
};
#pragma omp declare reduction(add:tally : omp_out.sum += omp_in.sum)

void step(std::vector<int> &values, tally &total)
{
#pragma omp parallel reduction(add : total)
    {
        std::string word;
#pragma omp single copyprivate(word)
        word = std::to_string(values.back());
        history += word;
#pragma omp for schedule(dynamic, 4)
        for (auto value = values.begin(); value < values.end(); ++value) {
            try {
                if (++*value % 5 == 0)
                    throw std::range_error("a multiple of five");
            } catch (const std::range_error &) {
                total.sum += *value;
            }
        }
    }
}

} // namespace

int main()
{
    std::vector<int> values(40);
    std::iota(values.begin(), values.end(), 0);
    tally total;
    for (int round = 0; round < 20; round++)
        step(values, total);
#pragma omp parallel
    {
        std::string copy = history;
#pragma omp task firstprivate(copy) shared(total)
#pragma omp atomic
        total.sum += static_cast<long>(copy.size());
    }
    std::cout << total.sum << ' ' << history << '\n';
}
