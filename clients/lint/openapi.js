import SwaggerParser from "@apidevtools/swagger-parser";

await SwaggerParser.validate("../../api/openapi.yaml");
