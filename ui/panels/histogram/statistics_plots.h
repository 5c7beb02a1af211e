#pragma once

#include "ui/framework/tensor_display/shown_tensor.h"
#include "ui/framework/widgets/plot.h"

namespace tensorstep::ui {

PlotContent plotHistogram(const Statistics& statistics, bool logarithmic);
PlotContent plotChannelRanges(const ChannelRanges& ranges, int axis);
PlotContent plotChannelScales(const ChannelRanges& ranges, int axis, bool logarithmic);

/// The axis of a per-channel quantization, else a weight's first long axis or any other tensor's last. -1 for a scalar.
int channelAxisOf(const ShownTensor& tensor);

/// For a DetailsView. The extremes and the first NaN are links to their elements.
QString statisticsHtml(const ShownTensor& tensor, const Statistics& statistics);

} // namespace tensorstep::ui
