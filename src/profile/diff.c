#include "profile/diff.h"

#include <math.h>

/* Three, not two: a table tests many functions at once. */
static const double deviations = 3;

/* The mean weight of a sample: here, or else anywhere in the profile. */
static double quantum(const struct profile *profile, struct amount amount)
{
    struct amount basis = amount.samples ? amount : profile->value.total;
    return basis.samples ? (double)basis.weight / (double)basis.samples : 0;
}

struct change diff_change(const struct diff *diff, struct amount before, struct amount after)
{
    double before_total = (double)diff->before->value.total.weight;
    double after_total = (double)diff->after->value.total.weight;
    double scale = diff->normalize && before_total > 0 ? after_total / before_total : 1;
    double was = (double)before.weight * scale, is = (double)after.weight;
    if (diff->before->value.is_exact && diff->after->value.is_exact)
        return (struct change){is - was, false};

    /* Samples are taken as Poisson events. Were there no change, each side would have the mean
     * weight, with a variance of that weight times the weight of one sample. */
    double mean = (was + is) / 2;
    double variance = mean * (quantum(diff->before, before) * scale + quantum(diff->after, after));
    /* A share is binomial: it varies less as it nears the whole. */
    if (diff->normalize && after_total > 0)
        variance *= fmax(0, 1 - mean / after_total);
    return (struct change){is - was, fabs(is - was) <= deviations * sqrt(variance) + 0.5};
}
