#include "core/analysis/search/search.h"

#include "tests/support/sample_graphs.h"
#include "tests/support/suite.h"

#include <QTest>

using namespace tensorstep;

namespace {

ModelPtr smallNetwork()
{
    test::GraphSketch sketch;
    const int image = sketch.addInput("image");
    const int stem = sketch.addNode(Op::Conv2d, {image, sketch.addConstant("Stem/Kernel")}, "stem/out");
    const int block = sketch.addNode(Op::DepthwiseConv2d, {stem}, "block_1/out");
    const int sum = sketch.addNode(Op::Add, {stem, block}, "block_12/sum");
    Subgraph& subgraph = sketch.subgraph();
    subgraph.operators[0].options = {{"stride_w", int64_t{2}}, {"padding", int64_t{1}, "VALID"}};
    subgraph.operators[1].options = {{"stride_w", int64_t{1}}};
    subgraph.tensors[block].type = DataType::Int8;
    subgraph.tensors[image].shape = {1, 8, 8, 3};
    subgraph.tensors[stem].shape = {1, 4, 4, 3};
    sketch.model().signatures = {{"serve", 0, {{"pixels", image}}, {{"logits", sum}}}};
    return sketch.finish({sum});
}

} // namespace

class SearchTest : public QObject {
    Q_OBJECT

private slots:
    void finds_data()
    {
        QTest::addColumn<QString>("found");
        const std::vector<std::pair<const char*, const char*>> cases = {{"conv", "#0 #1"},
                                                                        {"op:add", "#2"},
                                                                        {"name:conv", ""},
                                                                        {"KERNEL", "#0"},
                                                                        {"block conv", "#1"},
                                                                        {"image", "t0"},
                                                                        {"pixels", "t0"},
                                                                        {"/^logit/", "#2"},
                                                                        {"#1", "#1"},
                                                                        {"t1", "#0"},
                                                                        {"2", "#0 #2"},
                                                                        {"int8", "#1"},
                                                                        {"type:int8", "#1"},
                                                                        {"1x8x8x3", "t0"},
                                                                        {"shape:1×?×*×3", "t0 #0"},
                                                                        {"[1, 4, 4, 3]", "#0"},
                                                                        {"stride_w=2", "#0"},
                                                                        {"stride=", "#0 #1"},
                                                                        {"padding=valid", "#0"},
                                                                        {R"(/block_\d\//)", "#1"},
                                                                        {"/^conv|sum$/", "#0 #2"},
                                                                        {"  ", ""}};
        for (const auto& [query, found] : cases) {
            QTest::newRow(query) << found;
        }
    }

    void finds()
    {
        QStringList words;
        for (const SearchMatch& match : searchModel(*smallNetwork(), QTest::currentDataTag())) {
            words << (match.node >= 0 ? QString("#%1").arg(match.node) : QString("t%1").arg(match.tensor));
        }
        QTEST(words.join(' '), "found");
    }

    void malformedWordsAreErrors()
    {
        for (const char* query : {"/(/", "type:float33", "shape:1xx"}) {
            QVERIFY_THROWS_EXCEPTION(Error, searchModel(*smallNetwork(), query));
        }
    }
};

TENSORSTEP_TEST(SearchTest)
#include "search_test.moc"
