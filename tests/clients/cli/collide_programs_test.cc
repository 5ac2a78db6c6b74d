// `ridgeline collide`, from source files to its table.
#include <gmock/gmock.h>

#include "tests/support/serving/process.h"

namespace ridgeline {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;

constexpr std::string_view kHeader = "a,b,kind,time,depth_m,nx,ny,nz,x,y,z,feature_class";

// A plain at 60° N, far enough east of its zone's middle that true north is 2.6° west of the
// grid's.
class CollidePrograms : public testing::Test {
 protected:
  std::string Rows(const std::string& table, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(), {"collide", "-"});
    const Outcome outcome = server_.Ask(flags, table);
    EXPECT_EQ(outcome.exit_status, 0) << outcome.err;
    EXPECT_TRUE(outcome.out.starts_with(kHeader)) << outcome.out;
    return outcome.out.substr(outcome.out.find('\n') + 1);
  }

  Scratch scratch_;
  const ServerProcess server_{
      {"--culler", "cpu", "--terrain",
       WriteRaster(scratch_.Path("plain.tif"), {41,
                                                41,
                                                {667'095, 10, 0, 6'655'405, 0, -10},
                                                "EPSG:32631",
                                                [](double, double) { return 100; }}),
       "--features", scratch_.Write("map.geojson", R"json({"type": "FeatureCollection",
    "crs": {"type": "name", "properties": {"name": "EPSG:32631"}}, "features": [
    {"type": "Feature", "id": "=barn", "properties": {"building": "barn", "height": 10},
     "geometry": {"type": "Polygon", "coordinates": [
       [[667130,6655010], [667140,6655010], [667140,6655030], [667130,6655030], [667130,6655010]]]}}]})json")}};
};

TEST_F(CollidePrograms, EachContactIsARow) {
  EXPECT_EQ(Rows("id,x,y,z,radius,x2,y2,z2\n"
                 "drop,667200,6655100,50,1,667200,6655100,-50\n"
                 "\"a,b\",667120,6655020,2,1,667140,6655020,2\n"
                 "@c,667120,6655021.5,2,1,,,\n"),
            "drop,,ground,0.49,0,0,0,1,667200,6655100,100,ground\n"
            "\"a,b\",'@c,entity,0,0.5,0,-1,0,667120,6655020.5,102,\n"
            "\"a,b\",'=barn,feature,0.45,0,-1,0,0,667130,6655020,102,building\n");
  EXPECT_EQ(Rows("X;Y;Z;Radius (m)\r\n667125;6655020;9,5;1\r\n", {"--within", "4.5"}),
            "0,'=barn,feature,0,0,-1,0,0,667130,6655020,109.5,building,4,667126,6655020,109.5\n");
  EXPECT_EQ(Rows("id,x,y,z,radius\n"), "");
}

TEST_F(CollidePrograms, ShapesTurnsAndMasksComeFromColumns) {
  const std::string table =
      "id,shape,x,y,z,radius,length,width,height,heading,heading2,layers,mask\n"
      "gate,,667200,6655100,1,,20,0,2,0,90,,0x2\n"
      "man,Capsule,667205,6655105,0.9,0,,,1.8,,,2,\n"
      "ghost,cylinder,667205,6655105,0,1,,,2,,,4,2\n";
  EXPECT_THAT(Rows(table),
              AllOf(testing::StartsWith("gate,man,entity,0.4999999"),
                    HasSubstr("\nman,ghost,entity,0,1,"), HasSubstr("\nghost,,ground,0,1,0,0,1,")));
  EXPECT_EQ(Rows(table, {"--no-entities", "--ground-layers", "8"}), "");
  EXPECT_EQ(Rows(table, {"--no-entities", "--support-tolerance", "1"}), "");
  EXPECT_EQ(Rows("x,y,z,radius\n667135,6655020,0,1\n", {"--no-ground", "--ignore", "building"}),
            "");
}

TEST_F(CollidePrograms, HeadingsAndPointsAreInTheTablesOwnCrs) {
  // On the grid's north, the pole would pass 4.5 m to the side of the ball.
  EXPECT_THAT(Rows("id,lon,lat,z,shape,radius,length\npole,6,60,5,capsule,0.5,220\nball,6,60.0009,"
                   "5,sphere,0.5,\n"),
              AllOf(HasSubstr("pole,ball,entity,0,"), HasSubstr(",60.0009,")));
}

TEST_F(CollidePrograms, BadEntitiesAreNamedAndTheRestAnswered) {
  const Outcome outcome =
      server_.Ask({"collide", "-", "--statuses", scratch_.Path("statuses.csv")},
                  "id,x,y,z,radius\na,667200,6655100,0,1\na,667200,6655100,0,1\n"
                  "b,667200,6655100,0,-1\nc,nan,6655100,0,1\nd,0,0,0,1\n");
  EXPECT_EQ(outcome.exit_status, 0);
  EXPECT_THAT(outcome.out, EndsWith("class\na,,ground,0,1,0,0,1,667200,6655100,100,ground\n"));
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("1 repeated_id"), HasSubstr("1 bad_size"),
                                 HasSubstr("the first is c")));
  EXPECT_EQ(ReadFile(scratch_.Path("statuses.csv")),
            "id,status\na,ok\na,repeated_id\nb,bad_size\nc,invalid\nd,outside\n");
}

TEST_F(CollidePrograms, WhatIsLeftOutStaysAndWhatIsNotReadIsNamed) {
  const Outcome outcome = server_.Ask(
      {"collide", "-", "--feature-layers", "-1"},
      "x,y,z,length,width,height,Heading (°),x2,y2,yaw\n667120,6655020,2,4,1,1,90,667140,,5\n");
  EXPECT_THAT(outcome.out, HasSubstr("0,'=barn,feature,0.3999999"));
  EXPECT_THAT(outcome.err, HasSubstr("not read: \"yaw\" ("));
  EXPECT_THAT(server_.Ask({"collide", "-", "--within", "-1"}), FailsInOneLineWith("--within"));
}

TEST_F(CollidePrograms, ATableThatCouldBeMisreadIsRefused) {
  for (const auto& [table, fault] :
       {std::pair("x,y,z\n1,2,3\n", "needs radius"),

        {"x,y,z,radius,radius_m\n1,2,3,1,2\n", "two columns are called radius"},
        {"x,y,z,radius,height\n1,2,3,1,2\n", ":2: shape is \"\", which leaves it unclear"},
        {"x,y,z,radius,shape\n1,2,3,1,cone\n", "is not sphere, cylinder, capsule or box"},
        {"x,y,z,radius,mask\n1,2,3,1,1.5\n", "mask is \"1.5\""},
        {"id,x,y,z,radius\n,1,2,3,1\n", "cannot name an entity"},
        {"x,y,z,radius\n1,2,3,1\n1,2,3,big\n", ":3: radius is \"big\""}}) {
    EXPECT_THAT(server_.Ask({"collide", "-"}, table), FailsInOneLineWith(fault));
  }
  const std::string path = scratch_.Write("pile.csv", "x,y,z,radius\n667135,6655020,0,1\n");
  EXPECT_THAT(server_.Ask({"collide", path, "--max-contacts", "1"}),
              FailsInOneLineWith("more than 1 contacts"));
  EXPECT_THAT(server_.Ask({"collide", path, "--statuses", path}),
              FailsInOneLineWith("is the table of entities"));
}

}  // namespace
}  // namespace ridgeline
